# Previews all namespaces, from a namespace of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cfg-gc
resources:
  - namespace.yaml
  - ../namespace
patches:
  - target: { kind: CronJob, name: cfg-gc }
    patch: |
      - { op: test, path: /spec/jobTemplate/spec/template/spec/containers/0/args/7, value: --skip-other-namespaces }
      - { op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args/7, value: --all-namespaces }
  - target: { kind: Role, name: cfg-gc }
    patch: |
      - { op: replace, path: /kind, value: ClusterRole }
  - target: { kind: RoleBinding, name: cfg-gc }
    patch: |
      - { op: replace, path: /kind, value: ClusterRoleBinding }
      - { op: replace, path: /roleRef/kind, value: ClusterRole }
      - { op: add, path: /subjects/0/namespace, value: cfg-gc }
