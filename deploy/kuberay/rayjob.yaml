# One selection, on a cluster that is deleted when it ends. Needs KubeRay 1.6. Never run; see docs/cluster.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: cutcurve
spec:
  entrypoint: cutcurve select s3://BUCKET/cutcurve/photos --storage s3://BUCKET/cutcurve
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}  # The head trains nothing.
      template:
        spec:
          containers:
            - name: head
              image: cutcurve:0.1.0
              # MLFLOW_TRACKING_URI and the AWS variables. In runtimeEnvYAML, anyone who can see the job could read them.
              envFrom: [{secretRef: {name: cutcurve}}]
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      # A fixed number, since a run shares out the nodes that it finds. KubeRay replaces a lost one.
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: worker
                image: cutcurve:0.1.0
                resources:
                  limits: {cpu: "4", memory: 14Gi, nvidia.com/gpu: "1"}
