# kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, front.yaml, ../envoy]
images:
  # Put here the name under which you pushed the image.
  - {name: latticemt, newName: registry.example/latticemt, newTag: 0.1.0}
