# These two need the Prometheus Operator and KEDA.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: scanfit
spec:
  selector:
    matchLabels: {app: scanfit}
  podMetricsEndpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: {name: scanfit-metrics, key: token}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scanfit-worker
spec:
  scaleTargetRef: {name: scanfit-worker}
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090 # yours
        # Running jobs count too, or a queue that has just emptied would take away the workers that emptied it. Every
        # node reports the whole cluster's numbers, hence max.
        query: sum(max by (status) (scanfit_jobs{status=~"queued|running"}))
        threshold: "2" # the large jobs that a worker of four cores runs at once
        ignoreNullValues: "false"
