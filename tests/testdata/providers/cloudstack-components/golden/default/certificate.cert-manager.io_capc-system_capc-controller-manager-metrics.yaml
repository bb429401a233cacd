# render golden file: certificate.cert-manager.io_capc-system_capc-controller-manager-metrics.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
spec:
  secretName: capc-controller-manager-metrics-tls
  dnsNames:
  - capc-controller-manager-metrics.capc-system.svc
  - capc-controller-manager-metrics.capc-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capc-controller-manager-metrics
