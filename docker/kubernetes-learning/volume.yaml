# Every replica mounts this, so its storage class must have file locks that hold across nodes: NFS 4 or CephFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: latticemt-domains}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
