# render golden file: clusterrolebinding_capc.capc-system-scraper.yaml
# of the target default of pytest
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc.capc-system-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc.capc-system-metrics-reader
subjects:
- kind: ServiceAccount
  name: capc-controller-manager-scraper
  namespace: capc-system
