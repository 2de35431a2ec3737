groups:
  - name: latticemt
    rules:
      - alert: LatticemtDown
        expr: up{job="latticemt"} == 0 or absent(up{job="latticemt"})
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A server cannot be scraped. Check that it runs."}
      - alert: LatticemtNotReady
        expr: latticemt_ready == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} has no ready worker. Its log says why."}
      - alert: LatticemtWorkersRestart
        expr: sum by (instance) (increase(latticemt_worker_restarts_total[15m])) > 2
        labels: {severity: warning}
        annotations: {summary: "Workers of {{ $labels.instance }} keep ending. The reason `killed` is mostly a lack of memory."}
      - alert: LatticemtOverloaded
        expr: |
          sum by (instance) (rate(latticemt_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (instance) (rate(latticemt_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refuses over 5% of calls. Add workers or replicas."}
      - alert: LatticemtFaults
        expr: |
          sum by (instance) (increase(latticemt_sentence_failures_total{kind="internal"}[10m]))
            + sum by (instance) (increase(latticemt_requests_total{code="INTERNAL"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} failed by its own fault. Its log has the request ids."}
      - alert: LatticemtLongWaits
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(latticemt_queue_duration_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Items wait over 10 s at {{ $labels.instance }}. Add workers or replicas."}
      - alert: LatticemtCannotLearn
        expr: |
          sum by (instance, domain) (increase(latticemt_corrections_total{result="failed"}[15m]))
            + sum by (instance, domain) (increase(latticemt_domain_folds_total{result="failed"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot write into {{ $labels.domain }}. Check its disk, and the log."}
