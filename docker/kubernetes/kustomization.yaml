# kubectl apply -k docker/kubernetes, after making the secret that docs/cluster.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - api.yaml
  - worker.yaml
  - scaling.yaml
images:
  - name: scanfit
    newName: scanfit # where you pushed the image
    newTag: 0.1.0
patches:
  - path: node.yaml
    target: {kind: Deployment}
