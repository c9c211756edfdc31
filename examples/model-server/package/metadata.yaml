name: model-server
title: Model server
description: Serves a model from the project's volume through vLLM's OpenAI API, with more replicas under load.
category: Machine learning
version: 1.1.0
container_type: docker
goc_template_version: 2
# One replica. The others count against the quota while they exist.
resource_definitions:
  - {parameter: flavor, type: flavor, count: 1}
