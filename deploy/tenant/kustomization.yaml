# Like ../namespace, for a user who has only the built-in `admin` role there.
# Nobody may grant a right that they lack, so `view` takes the place of the wildcard rule.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../namespace
  - view.yaml
patches:
  - target: { kind: Role, name: cfg-gc }
    patch: |
      # The label tells `configmaps-only` that this Role has no wildcard to narrow.
      - { op: add, path: /metadata/labels, value: { cfg-gc/base: tenant } }
      # A Role can name a ConfigMap, and `view` leaves Roles out.
      - op: replace
        path: /rules/1
        value:
          apiGroups: [rbac.authorization.k8s.io]
          resources: [roles, rolebindings]
          verbs: [list]
  # `view` can get the Namespace.
  - target: { name: cfg-gc-namespace-reader }
    patch: |
      { $patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: any, metadata: { name: any } }
