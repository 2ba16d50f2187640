# `view` covers every required source and no Secret. It also grows with each operator that adds its kinds to it.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cfg-gc-view
  labels:
    app.kubernetes.io/name: cfg-gc
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
  - kind: ServiceAccount
    name: cfg-gc
