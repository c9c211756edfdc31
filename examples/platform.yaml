# Gives each project one CephFS directory, for the label ceph_project.
apiVersion: gsp.io/v1alpha1
kind: GspPlatform
metadata:
  name: default
spec:
  ceph:
    projectVolume: |
      capacity: {storage: 100Gi}
      accessModes: [ReadWriteMany]
      csi:
        driver: cephfs.csi.ceph.com
        volumeHandle: gsp-{{ project_name }}
        nodeStageSecretRef: {namespace: ceph-csi, name: cephfs-user}
        volumeAttributes:
          clusterID: ceph
          staticVolume: "true"
          rootPath: /projects/{{ project_name }}
