# render golden file: clusterrolebinding_machine-config-controller.openshift-machine-44ccf765-auth-proxy.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: machine-config-controller.openshift-machine-44ccf765-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: machine-config-controller.openshift-machine-44ccf765-auth-proxy
subjects:
- kind: ServiceAccount
  name: machine-config-controller
  namespace: openshift-machine-config-operator
