apiVersion: v1
kind: Namespace
metadata:
  name: cfg-gc
  labels:
    app.kubernetes.io/name: cfg-gc
    pod-security.kubernetes.io/enforce: restricted
