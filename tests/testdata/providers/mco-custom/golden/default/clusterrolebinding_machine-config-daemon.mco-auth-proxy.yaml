# render golden file: clusterrolebinding_machine-config-daemon.mco-auth-proxy.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: machine-config-daemon.mco-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: machine-config-daemon.mco-auth-proxy
subjects:
- kind: ServiceAccount
  name: machine-config-daemon
  namespace: mco
