# Like ../namespace, for a user who has only the built-in `admin` role there.
# Nobody may grant a right that they lack, so `view` takes the place of the wildcard rule.
# That leaves out most custom kinds, so the run has --strict=false, and can delete an object that only one of them uses.
# Add a rule for each custom kind that names your ConfigMaps or Secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../namespace
  - view.yaml
patches:
  - target: { kind: Role, name: cfg-gc }
    patch: |
      # The label tells `configmaps-only` that this Role has no wildcard to narrow.
      - { op: add, path: /metadata/labels/cfg-gc~1base, value: tenant }
      # A Role can name a ConfigMap, and `view` leaves Roles out.
      - op: replace
        path: /rules/1
        value:
          apiGroups: [rbac.authorization.k8s.io]
          resources: [roles, rolebindings]
          verbs: [list]
  - target: { kind: CronJob, name: cfg-gc }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --strict=false }
