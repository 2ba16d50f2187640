apiVersion: batch/v1
kind: CronJob
metadata:
  name: cfg-gc
spec:
  schedule: '17 3 * * *'
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      # A failed run is for a person to look at; the next night tries again.
      backoffLimit: 0
      # --timeout, plus the time to put back.
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: cfg-gc
          restartPolicy: Never
          # After SIGTERM the run still puts back: --request-timeout, --settle, and up to 4 minutes for a server that is down.
          terminationGracePeriodSeconds: 300
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            # The default would open each backup to the group on every mount.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: cfg-gc
              image: kubectl-cfg-gc:0.4.0
              args:
                - --dry-run
                - --namespace-limit=200
                - --timeout=10m
                - --request-timeout=20s
                - --backup-dir=/backups
                - --output=json
                - --quiet
                - --skip-other-namespaces
              env:
                # The run leaves its summary and first errors there, for `kubectl cfg-gc status`.
                - { name: CFG_GC_TERMINATION_LOG, value: /dev/termination-log }
              resources:
                requests:
                  cpu: 500m
                  memory: 512Mi
                limits:
                  memory: 512Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: backups
                  mountPath: /backups
          volumes:
            - name: backups
              persistentVolumeClaim:
                claimName: cfg-gc-backups
