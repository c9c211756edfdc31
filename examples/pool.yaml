# Every node that has NVIDIA's GPUs. With several kinds of card, give each pool a nodeSelector.
apiVersion: gsp.io/v1alpha1
kind: GspPool
metadata:
  name: gpus
spec:
  resource: nvidia.com/gpu
