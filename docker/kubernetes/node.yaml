# What both deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: either
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # A service named scanfit would otherwise set SCANFIT_PORT in every pod.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scanfit
          envFrom:
            - secretRef: {name: scanfit}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /data}
      volumes:
        # Only copies live here: uploads as they arrive, and parsed clouds.
        - {name: scratch, emptyDir: {}}
