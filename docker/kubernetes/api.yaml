apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanfit-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: scanfit, role: api}
  template:
    metadata:
      labels: {app: scanfit, role: api}
    spec:
      terminationGracePeriodSeconds: 140 # the pause, the drain, and time to stop
      containers:
        - name: scanfit
          image: scanfit
          env:
            - {name: SCANFIT_ROLE, value: api}
            - {name: SCANFIT_DRAIN_TIMEOUT, value: "120"}
          lifecycle:
            preStop:
              # Lets the load balancer take the pod out before it stops answering.
              exec: {command: [sleep, "10"]}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: scanfit
spec:
  selector: {app: scanfit, role: api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scanfit-api
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: scanfit, role: api}
