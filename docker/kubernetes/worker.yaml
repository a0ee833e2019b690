# scaling.yaml sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanfit-worker
spec:
  selector:
    matchLabels: {app: scanfit, role: worker}
  template:
    metadata:
      labels: {app: scanfit, role: worker}
    spec:
      terminationGracePeriodSeconds: 3610 # the drain, and time to stop
      containers:
        - name: scanfit
          image: scanfit
          env:
            - {name: SCANFIT_ROLE, value: worker}
            - {name: SCANFIT_DRAIN_TIMEOUT, value: "3600"}
          # The service reads both limits, and sizes its threads and its jobs' memory by them.
          resources:
            limits: {cpu: "4", memory: 8Gi}
