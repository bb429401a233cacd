# render golden file: clusterrolebinding_capc.capc-system-auth-proxy.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc.capc-system-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc.capc-system-auth-proxy
subjects:
- kind: ServiceAccount
  name: capc
  namespace: capc-system
