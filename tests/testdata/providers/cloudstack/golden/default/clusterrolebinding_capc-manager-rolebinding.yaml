# render golden file: clusterrolebinding_capc-manager-rolebinding.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc-manager-rolebinding
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc-manager-role
subjects:
- kind: ServiceAccount
  name: capc-controller-manager
  namespace: capc-system
