# render golden file: clusterrole_capc-controller-manager.capc-system-metrics-reader.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc-controller-manager.capc-system-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
