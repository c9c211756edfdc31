name: postgres
title: PostgreSQL
description: One PostgreSQL server, whose data outlives the Site.
category: Databases
version: 1.2.0
container_type: docker
module: NativeResource
goc_template_version: 3
