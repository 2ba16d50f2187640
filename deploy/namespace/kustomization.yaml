# Previews the namespace that it runs in. Set `namespace` in your own kustomization.
# It reads no other namespace, so it can delete an object that is used only from one, as by `--flag=shop/NAME`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: { app.kubernetes.io/name: cfg-gc }
    includeTemplates: true
resources:
  - serviceaccount.yaml
  - role.yaml
  - backups.yaml
  - cronjob.yaml
