# render golden file: clusterrole_machine-config-controller.openshift-mac-2a0e9326-metrics-reader.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machine-config-controller.openshift-mac-2a0e9326-metrics-reader
rules:
- apiGroups:
  - ""
  resources:
  - namespace/metrics
  verbs:
  - get
