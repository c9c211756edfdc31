name: web-server
title: Web server
description: Serves a folder of the project's volume with nginx, with an optional password.
category: Web
version: 2.2.0
container_type: docker
goc_template_version: 2
resource_definitions: []
