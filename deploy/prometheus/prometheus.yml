# Reads deice's metrics from a node_exporter on this machine. See docs/cron.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: deice
    static_configs:
      - targets: ["127.0.0.1:9109"]
