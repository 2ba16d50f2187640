apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cfg-gc
rules:
  # What is pruned. The component `delete` adds the verbs that change something.
  - apiGroups: ['']
    resources: [configmaps, secrets]
    verbs: [list]
  # Any kind may name a ConfigMap, and only a wildcard covers the custom kinds of tomorrow. It includes Secrets.
  - apiGroups: ['*']
    resources: ['*']
    verbs: [list]
  # For cfg-gc/keep and cfg-gc/keep-versions on the Namespace. A Role can get only the Namespace that it is in.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cfg-gc
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cfg-gc
subjects:
  - kind: ServiceAccount
    name: cfg-gc
