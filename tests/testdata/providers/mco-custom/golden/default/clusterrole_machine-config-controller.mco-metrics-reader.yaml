# render golden file: clusterrole_machine-config-controller.mco-metrics-reader.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machine-config-controller.mco-metrics-reader
rules:
- apiGroups:
  - ""
  resources:
  - namespace/metrics
  verbs:
  - get
