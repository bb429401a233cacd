# render golden file: secret_capc-system_capc-controller-manager-scraper.yaml
# of the target default of pytest
apiVersion: v1
kind: Secret
metadata:
  name: capc-controller-manager-scraper
  namespace: capc-system
  annotations:
    kubernetes.io/service-account.name: capc-controller-manager-scraper
type: kubernetes.io/service-account-token
