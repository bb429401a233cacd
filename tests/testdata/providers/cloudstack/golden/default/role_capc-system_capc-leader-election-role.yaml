# render golden file: role_capc-system_capc-leader-election-role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capc-leader-election-role
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
