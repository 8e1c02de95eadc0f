# Scrapes the two replicas of ../compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: telltale
    authorization:
      credentials_file: /run/secrets/telltale-read-token
    static_configs:
      - targets: ["replica-1:4318", "replica-2:4318"]
