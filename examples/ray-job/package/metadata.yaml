name: ray-job
title: Ray job
description: Runs a script from the project's volume on a Ray cluster of its own. It needs KubeRay.
category: Machine learning
version: 1.1.0
container_type: docker
module: NativeResource
goc_template_version: 3
# Empty, so that the estimate is that of the head, the workers and the submitter.
resource_definitions: []
