# render golden file: issuer.cert-manager.io_capc-system_capc-controller-manager-metrics.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
spec:
  selfSigned: {}
