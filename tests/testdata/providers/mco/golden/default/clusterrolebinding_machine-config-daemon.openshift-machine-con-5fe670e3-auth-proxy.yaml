# render golden file: clusterrolebinding_machine-config-daemon.openshift-machine-con-5fe670e3-auth-proxy.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: machine-config-daemon.openshift-machine-con-5fe670e3-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: machine-config-daemon.openshift-machine-con-5fe670e3-auth-proxy
subjects:
- kind: ServiceAccount
  name: machine-config-daemon
  namespace: openshift-machine-config-operator
