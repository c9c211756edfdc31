apiVersion: v2
name: gsp-operator
description: Turns GSP packages and small Sites into running, healthy objects
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.31.0-0"
keywords: [operator, templates, jinja, gpu]
annotations:
  licenses: Apache-2.0
