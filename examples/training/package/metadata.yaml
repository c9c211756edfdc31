name: training
title: Distributed training
description: Runs a script from the project's volume with torchrun, on several workers.
category: Machine learning
version: 1.2.0
container_type: docker
module: NativeResource
goc_template_version: 3
resource_definitions:
  - parameter: flavor
    type: flavor
    count: workers
    params:
      workers: {{ workers }}
