# For `promtool test rules`: a sick server raises each alert, and a well one raises none.
rule_files: [../../docker/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="latticemt", instance="sick"}', values: 0x20}
      - {series: 'up{job="latticemt", instance="well"}', values: 1x20}
      - {series: 'latticemt_ready{instance="sick"}', values: 0x20}
      - {series: 'latticemt_ready{instance="well"}', values: 0x3 1x17}
      - {series: 'latticemt_worker_restarts_total{instance="sick"}', values: 0+1x20}
      - {series: 'latticemt_worker_restarts_total{instance="well"}', values: 0x10 1x10}
      - {series: 'latticemt_requests_total{instance="sick", code="RESOURCE_EXHAUSTED"}', values: 0+10x20}
      - {series: 'latticemt_requests_total{instance="sick", code="INTERNAL"}', values: 0x20}
      - {series: 'latticemt_requests_total{instance="well", code="RESOURCE_EXHAUSTED"}', values: 0+1x20}
      - {series: 'latticemt_requests_total{instance="well", code="OK"}', values: 0+100x20}
      - {series: 'latticemt_requests_total{instance="well", code="INTERNAL"}', values: 0x20}
      - {series: 'latticemt_sentence_failures_total{instance="sick", kind="internal"}', values: 0x15 1x5}
      - {series: 'latticemt_sentence_failures_total{instance="well", kind="internal"}', values: 0x20}
      - {series: 'latticemt_sentence_failures_total{instance="well", kind="lattice"}', values: 0+5x20}
      - {series: 'latticemt_queue_duration_seconds_bucket{instance="sick", le="10"}', values: 0x20}
      - {series: 'latticemt_queue_duration_seconds_bucket{instance="sick", le="30"}', values: 0+9x20}
      - {series: 'latticemt_queue_duration_seconds_bucket{instance="sick", le="+Inf"}', values: 0+9x20}
      - {series: 'latticemt_queue_duration_seconds_bucket{instance="well", le="10"}', values: 0+9x20}
      - {series: 'latticemt_queue_duration_seconds_bucket{instance="well", le="+Inf"}', values: 0+9x20}
      - {series: 'latticemt_corrections_total{instance="sick", domain="git", result="failed"}', values: 0x15 1x5}
      - {series: 'latticemt_domain_folds_total{instance="sick", domain="git", result="failed"}', values: 0x20}
      - {series: 'latticemt_corrections_total{instance="well", domain="git", result="failed"}', values: 0x20}
      - {series: 'latticemt_corrections_total{instance="well", domain="git", result="refused"}', values: 0+1x20}
      - {series: 'latticemt_domain_folds_total{instance="well", domain="git", result="failed"}', values: 0x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="sick"}', value: 7}]
