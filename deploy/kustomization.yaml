# The chart with its default values. Name your own image from an overlay, as docs/admin/installing.md shows.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, operator.yaml]
