# For an hourly `deice probe` and a daily `deice run`, each with --metrics-file. See docs/cron.md.
groups:
  - name: deice
    rules:
      - alert: DeiceTableCritical
        expr: deice_finding_severity == 2
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.table }}. See: deice explain {{ $labels.code }}"

      - alert: DeiceTableWarning
        expr: deice_finding_severity{code!="MAINTENANCE_OVERDUE"} == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.table }}. See: deice explain {{ $labels.code }}"

      - alert: DeiceMaintenanceOverdue
        expr: deice_finding_severity{code="MAINTENANCE_OVERDUE"} > 0
        labels:
          severity: warning
        annotations:
          summary: "No run has maintained {{ $labels.table }} within maintenanceDue."

      # Two hourly probes in a row, so that a short outage wakes nobody.
      - alert: DeiceProbeFailed
        expr: deice_probe_failed == 1
        for: 90m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.table }} cannot be probed. The probe's stderr has the cause."

      - alert: DeiceRunFailed
        expr: deice_run_failed == 1
        labels:
          severity: warning
        annotations:
          summary: "The last run on {{ $labels.table }} failed or was unfinished. Its stderr has the cause."

      - alert: DeiceProbesSilent
        expr: time() - deice_last_attempt_timestamp_seconds{command="probe"} > 3 * 3600
        labels:
          severity: critical
        annotations:
          summary: "No probe has written {{ $labels.file }} for 3 hours, so its figures are out of date."

      - alert: DeiceNoRecentSuccess
        expr: time() - deice_last_success_timestamp_seconds > 2 * 86400
        for: 90m
        labels:
          severity: warning
        annotations:
          summary: "deice {{ $labels.command }} has not succeeded on all its tables within 2 days."

      - alert: DeiceNotificationFailed
        expr: deice_notification_failed == 1
        labels:
          severity: warning
        annotations:
          summary: "deice {{ $labels.command }} could not post or record a notice. Its stderr has the cause."

      - alert: DeiceMetricsMissing
        expr: absent(deice_last_attempt_timestamp_seconds{command="probe"})
        for: 90m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus reads no probe's metrics. Check the metrics file and node_exporter."
