apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cfg-gc-backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
