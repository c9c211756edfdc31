name: notebook
title: GPU notebook
description: JupyterLab on a public port, with your home directory and the project's volume.
category: Machine learning
version: 1.0.1
container_type: docker
goc_template_version: 2
resource_definitions:
  - {parameter: flavor, type: flavor, count: 1}
