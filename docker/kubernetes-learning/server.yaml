apiVersion: apps/v1
kind: Deployment
metadata: {name: latticemt}
spec:
  template:
    spec:
      initContainers:
        # Makes an empty domain, unless the volume has one.
        - name: domain
          image: latticemt
          command:
            - sh
            - -c
            - test -e /domains/main/domain.json || latticemt train --out /domains/main --source-lang en --target-lang de
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: domains, mountPath: /domains}
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: latticemt
          env:
            - {name: LATTICEMT_DOMAIN, value: main=/domains/main}
            - {name: LATTICEMT_LEARN, value: main}
            - {name: LATTICEMT_GLOSSARY_FOLDER, value: /domains/.glossaries}
            - name: LATTICEMT_LEARN_KEY
              valueFrom:
                secretKeyRef: {name: latticemt-learn, key: learn-key}
          volumeMounts:
            - {name: domains, mountPath: /domains}
      volumes:
        - name: domains
          persistentVolumeClaim: {claimName: latticemt-domains}
