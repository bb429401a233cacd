# render golden file: namespace_capc-system.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
