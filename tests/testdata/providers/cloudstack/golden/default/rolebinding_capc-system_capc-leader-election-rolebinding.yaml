# render golden file: rolebinding_capc-system_capc-leader-election-rolebinding.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capc-leader-election-rolebinding
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capc-leader-election-role
subjects:
- kind: ServiceAccount
  name: capc-controller-manager
  namespace: capc-system
