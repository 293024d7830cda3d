apiVersion: v1
kind: ServiceAccount
metadata:
  name: bobbin-manager
  namespace: bobbin-system
