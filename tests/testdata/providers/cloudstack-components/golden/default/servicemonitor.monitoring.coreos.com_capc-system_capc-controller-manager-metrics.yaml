# render golden file: servicemonitor.monitoring.coreos.com_capc-system_capc-controller-manager-metrics.yaml
# of the target default of pytest
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
  labels:
    control-plane: capc
spec:
  selector:
    matchLabels:
      control-plane: capc
  endpoints:
  - port: https
    scheme: https
    authorization:
      type: Bearer
      credentials:
        name: capc-controller-manager-scraper
        key: token
    tlsConfig:
      ca:
        secret:
          name: capc-controller-manager-metrics-tls
          key: ca.crt
      serverName: capc-controller-manager-metrics.capc-system.svc
