# render golden file: serviceaccount_capc-system_capc-controller-manager.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capc-controller-manager
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
