name: PACKAGE_NAME
title: PACKAGE_NAME
description: A web server that shows a message.
# Raise this whenever you change any file of the package.
version: 0.1.0
container_type: docker
goc_template_version: 2
resource_definitions: []
