# Nightly runs on Kubernetes, with an image built from the Dockerfile. Not yet run on a cluster.
apiVersion: batch/v1
kind: CronJob
metadata: {name: bees}
spec:
  schedule: "0 3 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure  # a restarted container resumes the run
          securityContext: {fsGroup: 10001}
          containers:
            - name: nightly
              image: scenthound
              args: [nightly, --out, /data/bees, --max-pages, "400", --max-time, 2h]
              volumeMounts: [{name: data, mountPath: /data}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: bees}}]
