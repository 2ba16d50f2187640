# Also takes what Flux or Argo CD no longer wants, such as old dashboards and what a renamed generator left.
# Our recipes turn those tools' own pruning off for generated objects, so nothing else would remove these.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: CronJob, name: cfg-gc }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --delete-retired }
