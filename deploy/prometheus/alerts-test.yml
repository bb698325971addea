# promtool test rules alerts-test.yml
rule_files:
  - alerts.yml

tests:
  - name: a finding fires the one alert of its kind, until it is gone
    interval: 1m
    input_series:
      - series: deice_finding_severity{table="db.a", code="TABLE_DAMAGED"}
        values: 2 2 stale
      - series: deice_finding_severity{table="db.b", code="SMALL_FILES"}
        values: 1 1 stale
      - series: deice_finding_severity{table="db.c", code="MAINTENANCE_OVERDUE"}
        values: 1 1 stale
    alert_rule_test:
      - alertname: DeiceTableCritical
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, table: db.a, code: TABLE_DAMAGED}
            exp_annotations: {summary: "TABLE_DAMAGED on db.a. See: deice explain TABLE_DAMAGED"}
      - alertname: DeiceTableWarning
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, table: db.b, code: SMALL_FILES}
            exp_annotations: {summary: "SMALL_FILES on db.b. See: deice explain SMALL_FILES"}
      - alertname: DeiceMaintenanceOverdue
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, table: db.c, code: MAINTENANCE_OVERDUE}
            exp_annotations: {summary: No run has maintained db.c within maintenanceDue.}
      - {alertname: DeiceTableCritical, eval_time: 3m}

  - name: one failed probe is let pass, but not a failed run or notice
    interval: 1m
    input_series:
      - series: deice_probe_failed{table="db.once"}
        values: 1+0x59 0+0x60
      - series: deice_probe_failed{table="db.twice"}
        values: 1+0x120
      - series: deice_run_failed{table="db.once"}
        values: 1+0x59 0+0x60
      - series: deice_notification_failed{command="probe", file="deice.prom"}
        values: 1+0x59 0+0x60
    alert_rule_test:
      - {alertname: DeiceProbeFailed, eval_time: 59m}
      - alertname: DeiceProbeFailed
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: critical, table: db.twice}
            exp_annotations: {summary: db.twice cannot be probed. The probe's stderr has the cause.}
      - alertname: DeiceRunFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, table: db.once}
            exp_annotations: {summary: The last run on db.once failed or was unfinished. Its stderr has the cause.}
      - alertname: DeiceNotificationFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, command: probe, file: deice.prom}
            exp_annotations: {summary: deice probe could not post or record a notice. Its stderr has the cause.}
      - {alertname: DeiceRunFailed, eval_time: 100m}
      - {alertname: DeiceNotificationFailed, eval_time: 100m}

  - name: cron stops, and node_exporter goes on serving the old file
    interval: 5m
    input_series:
      - series: deice_last_attempt_timestamp_seconds{command="probe", file="deice.prom"}
        values: 0+0x620
      - series: deice_last_success_timestamp_seconds{command="run", file="deice.prom"}
        values: 0+0x620
    alert_rule_test:
      - {alertname: DeiceProbesSilent, eval_time: 179m}
      - alertname: DeiceProbesSilent
        eval_time: 181m
        exp_alerts:
          - exp_labels: {severity: critical, command: probe, file: deice.prom}
            exp_annotations: {summary: "No probe has written deice.prom for 3 hours, so its figures are out of date."}
      - {alertname: DeiceNoRecentSuccess, eval_time: 47h}
      - alertname: DeiceNoRecentSuccess
        eval_time: 50h
        exp_alerts:
          - exp_labels: {severity: warning, command: run, file: deice.prom}
            exp_annotations: {summary: deice run has not succeeded on all its tables within 2 days.}
      - {alertname: DeiceMetricsMissing, eval_time: 50h}

  - name: the file goes
    interval: 1m
    input_series:
      - series: deice_last_attempt_timestamp_seconds{command="probe", file="deice.prom"}
        values: 0 stale
    alert_rule_test:
      - {alertname: DeiceMetricsMissing, eval_time: 60m}
      - alertname: DeiceMetricsMissing
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: critical, command: probe}
            exp_annotations: {summary: Prometheus reads no probe's metrics. Check the metrics file and node_exporter.}
