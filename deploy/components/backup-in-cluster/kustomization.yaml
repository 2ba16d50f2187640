# Keeps each namespace's backups in that namespace, in Secrets, so that the CronJob needs no storage.
# It works before or after ../delete, and needs no more rights than that gives. It cannot be used with ../configmaps-only.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: CronJob, name: cfg-gc }
    patch: |
      - { op: test, path: /spec/jobTemplate/spec/template/spec/containers/0/args/4, value: --backup-dir=/backups }
      - { op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args/4, value: --backup-in-cluster }
      - { op: test, path: /spec/jobTemplate/spec/template/spec/containers/0/volumeMounts/0/name, value: backups }
      - { op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/volumeMounts/0 }
      - { op: test, path: /spec/jobTemplate/spec/template/spec/volumes/0/name, value: backups }
      - { op: remove, path: /spec/jobTemplate/spec/template/spec/volumes/0 }
  - target: { kind: PersistentVolumeClaim, name: cfg-gc-backups }
    patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: cfg-gc-backups
