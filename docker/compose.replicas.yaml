# docker compose -f docker/compose.yaml -f docker/compose.replicas.yaml up --build
services:
  latticemt:
    environment:
      LATTICEMT_DRAIN_DELAY: "5"
    ports: !reset []
    deploy: {replicas: 2}

  envoy:
    image: envoyproxy/envoy:v1.35.0
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["./envoy/envoy.yaml:/etc/envoy/envoy.yaml:ro"]
    depends_on: [latticemt]
    restart: unless-stopped
