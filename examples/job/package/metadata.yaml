name: job
title: Job
description: Runs any command in any image, with your home folder and the project's datasets.
category: Machine learning
version: 1.0.0
container_type: docker
resource_definitions:
  - parameter: flavor
    type: flavor
    count: workers
    params:
      workers: {{ workers }}
