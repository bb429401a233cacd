# render golden file: issuer.cert-manager.io_capc-system_capc-selfsigned-issuer.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capc-selfsigned-issuer
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
spec:
  selfSigned: {}
