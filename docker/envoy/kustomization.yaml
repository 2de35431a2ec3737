apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: latticemt-envoy
    files: [envoy.yaml]
