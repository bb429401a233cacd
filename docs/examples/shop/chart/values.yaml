replicaCount: 1
image:
  repository: ghcr.io/example/shop-operator
  tag: ""  # By default, the chart's appVersion.
serviceMonitor:
  enabled: true
dns:
  image: registry.k8s.io/external-dns/external-dns:v0.15.1
  domain: shop.example.com
queueExporter:
  enabled: false
  image: ghcr.io/example/queue-exporter:v0.3.0
