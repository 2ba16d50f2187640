# Mounts the backups, so that `kubectl cp` can fetch them. Apply it in the CronJob's namespace.
apiVersion: v1
kind: Pod
metadata:
  name: cfg-gc-backups
  labels:
    app.kubernetes.io/name: cfg-gc
spec:
  # As the first process, sleep ignores SIGTERM.
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  restartPolicy: Never
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: backups
      image: busybox:1.37
      command: [sleep, '3600']
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: backups
          mountPath: /backups
          readOnly: true
  volumes:
    - name: backups
      persistentVolumeClaim:
        claimName: cfg-gc-backups
