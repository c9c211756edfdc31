name: notebook
title: GPU notebook
description: JupyterLab, with your home directory and the project's volume.
category: Machine learning
version: 1.2.0
container_type: docker
goc_template_version: 2
resource_definitions:
  - {parameter: flavor, type: flavor, count: 1}
