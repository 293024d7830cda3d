apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: bobbin
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: bobbin}
  endpoints:
  # Without honorLabels, the manager's namespace would replace each Provider's.
  - {port: metrics, honorLabels: true}
