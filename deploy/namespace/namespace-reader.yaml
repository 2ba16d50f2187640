# For cfg-gc/keep and cfg-gc/keep-versions on the Namespace. A Role can get only the Namespace that it is in.
# This is not a rule of the Role cfg-gc, since overlays patch those rules by their position.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cfg-gc-namespace-reader
rules:
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cfg-gc-namespace-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cfg-gc-namespace-reader
subjects:
  - kind: ServiceAccount
    name: cfg-gc
