apiVersion: 1
providers:
  - name: latticemt
    type: file
    options: {path: /etc/dashboards}
