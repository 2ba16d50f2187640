apiVersion: v1
kind: Namespace
metadata:
  name: cfg-gc
  labels:
    pod-security.kubernetes.io/enforce: restricted
