apiVersion: gsp.io/v1alpha1
kind: GspPlatform
metadata:
  name: default
spec:
  publicIPs: [203.0.113.7]
  # Where `gsp portal` listens on a laptop. Every name under localhost leads there, with no DNS.
  portal: {url: "http://localhost:8088", appsDomain: localhost}
  # Prometheus may scrape every Site, which the model server's autoscaler needs.
  network:
    allowFrom:
      - matchLabels: {kubernetes.io/metadata.name: monitoring}
  ceph:
    # One CephFS directory for each project.
    projectVolume: |
      capacity: {storage: 100Gi}
      accessModes: [ReadWriteMany]
      csi:
        driver: cephfs.csi.ceph.com
        volumeHandle: gsp-{{ project_name }}
        nodeStageSecretRef: {namespace: ceph-csi, name: cephfs-user}
        volumeAttributes:
          clusterID: ceph
          fsName: cephfs
          staticVolume: "true"
          rootPath: /projects/{{ project_name }}
---
apiVersion: gsp.io/v1alpha1
kind: GspFlavor
metadata:
  name: cpu-2
spec:
  displayName: 0 GPU + 02 cores + 008GB memory
  public: true
  resources: {cpu: "2", memory: 8Gi}
---
apiVersion: gsp.io/v1alpha1
kind: GspFlavor
metadata:
  name: gpu-1
spec:
  displayName: 1 GPU + 04 cores + 090GB memory
  public: true
  resources: {cpu: "4", memory: 84Gi, gpu: "1", sharedMemory: 28Gi}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
