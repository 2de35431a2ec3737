# kubectl apply -k docker/kubernetes-glossaries
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes, volume.yaml]
patches: [{path: server.yaml}]
