# render golden file: configmap_openshift-machine-config-operator_machine-config-controller-kube-rbac-proxy.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: machine-config-controller-kube-rbac-proxy
  namespace: openshift-machine-config-operator
data:
  config-file.yaml: |
    authorization:
      resourceAttributes:
        resource: namespace
        namespace: openshift-machine-config-operator
        apiVersion: v1
        subresource: metrics
