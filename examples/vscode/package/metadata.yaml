name: vscode
title: VS Code
description: VS Code in the browser, with the same files as your notebook.
category: Machine learning
version: 1.0.0
container_type: docker
goc_template_version: 2
resource_definitions:
  - {parameter: flavor, type: flavor, count: 1}
