# render golden file: clusterrole_capc.capc-system-metrics-reader.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc.capc-system-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
