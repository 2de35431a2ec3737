apiVersion: apps/v1
kind: Deployment
metadata: {name: latticemt}
spec:
  selector:
    matchLabels: {app: latticemt}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: latticemt}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9000"}
    spec:
      # The Service `latticemt` must not set LATTICEMT_PORT, which the server reads.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: latticemt
          image: latticemt
          env:
            - {name: LATTICEMT_MODEL, value: google-t5/t5-small}
            - {name: LATTICEMT_SOURCE_LANG, value: en}
            - {name: LATTICEMT_TARGET_LANG, value: de}
            - {name: LATTICEMT_DRAIN_DELAY, value: "5"}
            - {name: LATTICEMT_HTTP_PORT, value: "8080"}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # Add the host name of your Ingress, if you have one.
            - name: LATTICEMT_HTTP_NAMES
              value: "latticemt-front,latticemt-front.$(NAMESPACE),latticemt-front.$(NAMESPACE).svc,\
                latticemt-front.$(NAMESPACE).svc.cluster.local"
            # Read-only unless an overlay mounts a shared volume, so that no pod keeps a glossary that others lack.
            - {name: LATTICEMT_GLOSSARY_FOLDER, value: /glossaries}
            - name: LATTICEMT_API_KEY
              valueFrom:
                secretKeyRef: {name: latticemt, key: api-key}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9000}
          startupProbe:
            grpc: {port: 50051, service: latticemt.v1.Translator}
            periodSeconds: 5
            failureThreshold: 180
          readinessProbe:
            grpc: {port: 50051, service: latticemt.v1.Translator}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50051, service: liveness}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: models, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
# Headless, so that the name gives every ready pod's address.
apiVersion: v1
kind: Service
metadata: {name: latticemt}
spec:
  clusterIP: None
  selector: {app: latticemt}
  ports:
    - {name: grpc, port: 50051}
    - {name: http, port: 8080}
    - {name: metrics, port: 9000}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: latticemt}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: latticemt}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: latticemt}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: latticemt}
