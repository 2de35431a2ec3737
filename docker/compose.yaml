# docker compose -f docker/compose.yaml up --build
name: latticemt

services:
  latticemt:
    build: {context: .., target: cpu}
    environment:
      LATTICEMT_MODEL: ${LATTICEMT_MODEL:-google-t5/t5-small}
      LATTICEMT_SOURCE_LANG: ${LATTICEMT_SOURCE_LANG:-en}
      LATTICEMT_TARGET_LANG: ${LATTICEMT_TARGET_LANG:-de}
      LATTICEMT_HTTP_PORT: "8080"
      # Other containers call by the service's name, or by that of the balancer in front of replicas.
      LATTICEMT_HTTP_NAMES: latticemt,envoy${LATTICEMT_HTTP_NAMES:+,$LATTICEMT_HTTP_NAMES}
      LATTICEMT_GLOSSARY_FOLDER: /glossaries
      # These are passed on only if they are set.
      LATTICEMT_API_KEY:
      LATTICEMT_DOMAIN:
      LATTICEMT_WORKERS:
      HF_TOKEN:
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["models:/models", "glossaries:/glossaries"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 40s

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/latticemt.json
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana/provisioning:/etc/grafana/provisioning:ro", "./grafana/dashboards:/etc/dashboards:ro"]
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  glossaries:
  models:
  prometheus:
