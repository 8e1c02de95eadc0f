# Scrapes `telltale serve` on its default address: prometheus --config.file=deploy/prometheus/prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alert TelltaleDown goes by this name.
  - job_name: telltale
    # If the server has tokens, give Prometheus the read token:
    # authorization:
    #   credentials_file: /etc/prometheus/telltale-read-token
    static_configs:
      # List every replica, not a load balancer: the telltale_server_* series are each replica's own.
      - targets: ["127.0.0.1:4318"]

# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["127.0.0.1:9093"]
