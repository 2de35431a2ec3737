# docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up --build
services:
  latticemt:
    build: {target: cuda}
    environment:
      LATTICEMT_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
