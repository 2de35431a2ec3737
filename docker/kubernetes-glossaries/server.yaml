apiVersion: apps/v1
kind: Deployment
metadata: {name: latticemt}
spec:
  template:
    spec:
      containers:
        - name: latticemt
          volumeMounts:
            - {name: glossaries, mountPath: /glossaries}
      volumes:
        - name: glossaries
          persistentVolumeClaim: {claimName: latticemt-glossaries}
