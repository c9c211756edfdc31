name: wiki
title: Wiki.js
description: A wiki with its own PostgreSQL database. The data and its password outlive the Site.
category: Web
version: 1.1.0
container_type: docker
goc_template_version: 2
resource_definitions:
  - {parameter: flavor, type: flavor, count: 2}
