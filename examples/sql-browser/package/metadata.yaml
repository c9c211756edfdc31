name: sql-browser
title: SQL browser
description: pgweb, to look into one of your PostgreSQL Sites and query it.
category: Databases
version: 1.0.0
container_type: docker
goc_template_version: 2
resource_definitions: []
