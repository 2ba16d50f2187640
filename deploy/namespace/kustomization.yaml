# Previews the namespace that it runs in. Set `namespace` in your own kustomization.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - serviceaccount.yaml
  - role.yaml
  - namespace-reader.yaml
  - backups.yaml
  - cronjob.yaml
