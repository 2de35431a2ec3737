apiVersion: apps/v1
kind: Deployment
metadata: {name: latticemt-front}
spec:
  replicas: 2
  selector:
    matchLabels: {app: latticemt-front}
  template:
    metadata:
      labels: {app: latticemt-front}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: envoy
          image: envoyproxy/envoy:v1.35.0
          command: [envoy, --config-path, /etc/envoy/envoy.yaml, --concurrency, "2"]
          ports: [{name: grpc, containerPort: 50051}, {name: http, containerPort: 8080}]
          readinessProbe:
            tcpSocket: {port: 50051}
          livenessProbe:
            tcpSocket: {port: 50051}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: config, mountPath: /etc/envoy}]
      volumes:
        - name: config
          configMap: {name: latticemt-envoy}
---
apiVersion: v1
kind: Service
metadata: {name: latticemt-front}
spec:
  selector: {app: latticemt-front}
  ports: [{name: grpc, port: 50051}, {name: http, port: 8080}]
