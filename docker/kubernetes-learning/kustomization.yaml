# kubectl apply -k docker/kubernetes-learning
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes, volume.yaml]
patches: [{path: server.yaml}]
replacements:
  # The init container takes the image that ../kubernetes names.
  - source: {kind: Deployment, name: latticemt, fieldPath: "spec.template.spec.containers.[name=latticemt].image"}
    targets:
      - select: {kind: Deployment, name: latticemt}
        fieldPaths: ["spec.template.spec.initContainers.[name=domain].image"]
