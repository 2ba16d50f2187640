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
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --all-namespaces }
  - target: { kind: Role, name: cfg-gc }
    patch: |
      - { op: replace, path: /kind, value: ClusterRole }
  - target: { kind: RoleBinding, name: cfg-gc }
    patch: |
      - { op: replace, path: /kind, value: ClusterRoleBinding }
      - { op: replace, path: /roleRef/kind, value: ClusterRole }
      - { op: add, path: /subjects/0/namespace, value: cfg-gc }
  # The ClusterRole can list Namespaces.
  - target: { name: cfg-gc-namespace-reader }
    patch: |
      { $patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: any, metadata: { name: any } }
