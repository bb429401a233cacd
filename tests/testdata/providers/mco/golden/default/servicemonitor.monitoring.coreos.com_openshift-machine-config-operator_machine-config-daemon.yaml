# render golden file: servicemonitor.monitoring.coreos.com_openshift-machine-config-operator_machine-config-daemon.yaml
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: machine-config-daemon
  namespace: openshift-machine-config-operator
  labels:
    k8s-app: machine-config-daemon
spec:
  namespaceSelector:
    matchNames:
    - openshift-machine-config-operator
  selector:
    matchLabels:
      k8s-app: machine-config-daemon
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
      serverName: machine-config-daemon.openshift-machine-config-operator.svc
