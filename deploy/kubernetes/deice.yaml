# An hourly probe, a daily run, and a node_exporter that serves their metrics. See docs/cron.md.
# Set the image, the tables and, unless it is Glue, the catalog in both jobs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deice
---
# The state folder and the metrics file. Without it every notice would repeat.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: deice
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: deice-probe
spec:
  schedule: "0 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 3300
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: deice
          # On SIGTERM deice releases its leases, posts its notices and writes its metrics.
          terminationGracePeriodSeconds: 60
          securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
          # The volume is on the exporter's node.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector: {matchLabels: {app: deice-metrics}}
                  topologyKey: kubernetes.io/hostname
          containers:
            - name: deice
              image: registry.example.org/deice:0.2.0
              args: [probe, "*.*", --scheduled, --quiet, --metrics-file=/var/lib/deice/deice.prom, --notify]
              envFrom:
                - secretRef: {name: deice}
              resources:
                requests: {cpu: 500m, memory: 2Gi}
                limits: {memory: 2Gi}
              volumeMounts:
                - {name: state, mountPath: /var/lib/deice}
          volumes:
            - name: state
              persistentVolumeClaim: {claimName: deice}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: deice-run
spec:
  schedule: "30 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 10800
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: deice
          # On SIGTERM deice releases its leases, posts its notices and writes its metrics.
          terminationGracePeriodSeconds: 60
          securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
          # The volume is on the exporter's node.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector: {matchLabels: {app: deice-metrics}}
                  topologyKey: kubernetes.io/hostname
          containers:
            - name: deice
              image: registry.example.org/deice:0.2.0
              args: [run, "*.*", --scheduled, --time-limit=2h, --quiet, --metrics-file=/var/lib/deice/deice.prom, --notify]
              envFrom:
                - secretRef: {name: deice}
              resources:
                requests: {cpu: 500m, memory: 4Gi}
                limits: {memory: 4Gi}
              volumeMounts:
                - {name: state, mountPath: /var/lib/deice}
          volumes:
            - name: state
              persistentVolumeClaim: {claimName: deice}
---
# A job's pod is gone before Prometheus could scrape it, so this one stays.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: deice-metrics
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: deice-metrics}}
  template:
    metadata:
      labels: {app: deice-metrics}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9109"}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: node-exporter
          image: quay.io/prometheus/node-exporter:v1.5.0
          args:
            - --web.listen-address=:9109
            - --collector.disable-defaults
            - --collector.textfile
            - --collector.textfile.directory=/var/lib/deice
          ports:
            - {name: metrics, containerPort: 9109}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/deice, readOnly: true}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: deice}
---
apiVersion: v1
kind: Service
metadata:
  name: deice-metrics
  labels: {app: deice-metrics}
spec:
  selector: {app: deice-metrics}
  ports:
    - {name: metrics, port: 9109}
