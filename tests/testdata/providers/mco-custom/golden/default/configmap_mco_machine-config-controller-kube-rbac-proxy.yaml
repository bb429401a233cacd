# render golden file: configmap_mco_machine-config-controller-kube-rbac-proxy.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: machine-config-controller-kube-rbac-proxy
  namespace: mco
data:
  config-file.yaml: |
    authorization:
      resourceAttributes:
        resource: namespace
        namespace: mco
        apiVersion: v1
        subresource: metrics
