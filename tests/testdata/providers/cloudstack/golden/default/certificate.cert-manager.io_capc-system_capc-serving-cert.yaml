# render golden file: certificate.cert-manager.io_capc-system_capc-serving-cert.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capc-serving-cert
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
spec:
  secretName: webhook-server-cert
  issuerRef:
    kind: Issuer
    name: capc-selfsigned-issuer
  dnsNames:
  - capc-webhook-service.capc-system.svc
  - capc-webhook-service.capc-system.svc.cluster.local
