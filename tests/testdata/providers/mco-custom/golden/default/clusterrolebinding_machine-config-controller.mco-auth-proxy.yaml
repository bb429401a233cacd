# render golden file: clusterrolebinding_machine-config-controller.mco-auth-proxy.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: machine-config-controller.mco-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: machine-config-controller.mco-auth-proxy
subjects:
- kind: ServiceAccount
  name: machine-config-controller
  namespace: mco
