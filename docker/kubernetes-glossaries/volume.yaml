apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: latticemt-glossaries}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 2Gi}
