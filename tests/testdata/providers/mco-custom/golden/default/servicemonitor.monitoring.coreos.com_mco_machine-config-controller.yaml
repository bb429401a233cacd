# render golden file: servicemonitor.monitoring.coreos.com_mco_machine-config-controller.yaml
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: machine-config-controller
  namespace: mco
  labels:
    k8s-app: machine-config-controller
spec:
  namespaceSelector:
    matchNames:
    - mco
  selector:
    matchLabels:
      k8s-app: machine-config-controller
  endpoints:
  - port: metrics
    path: /metrics
    interval: 30s
    relabelings:
    - sourceLabels:
      - node
      - __meta_kubernetes_pod_node_name
      separator: ;
      regex: ;(.*)
      action: replace
      replacement: $1
      targetLabel: node
    scheme: https
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: machine-config-controller.mco.svc
