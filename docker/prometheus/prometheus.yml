global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: latticemt
    # The name has one address for each replica.
    dns_sd_configs:
      - {names: [latticemt], type: A, port: 9000, refresh_interval: 10s}
