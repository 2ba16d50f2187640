# Takes away every right to Secrets. It works before or after ../delete.
# The wildcard for custom kinds goes too, so the run has --strict=false, and can delete a ConfigMap that only a custom
# resource or a Secret names. Add a rule for each custom kind that names your ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: CronJob, name: cfg-gc }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --kinds=configmaps }
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --strict=false }
  - target: { kind: '(Cluster)?Role', name: cfg-gc }
    patch: |
      - { op: replace, path: /rules/0/resources, value: [configmaps] }
  # The tenant base has no wildcard to narrow, and its user could not grant these rules.
  - target: { kind: '(Cluster)?Role', name: cfg-gc, labelSelector: cfg-gc/base!=tenant }
    patch: |
      # The core group is listed kind by kind, since a wildcard there, or one for all groups, would include Secrets.
      - op: replace
        path: /rules/1
        value:
          apiGroups: ['']
          resources: [configmaps, pods, podtemplates, replicationcontrollers, serviceaccounts, services, namespaces]
          verbs: [list]
      # The other required sources, and the kinds that can name a ConfigMap. Add your custom kinds' groups here.
      - op: add
        path: /rules/-
        value:
          apiGroups: [apps, batch, networking.k8s.io, rbac.authorization.k8s.io, admissionregistration.k8s.io]
          resources: ['*']
          verbs: [list]
