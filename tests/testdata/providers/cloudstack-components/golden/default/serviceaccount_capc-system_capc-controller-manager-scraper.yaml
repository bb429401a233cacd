# render golden file: serviceaccount_capc-system_capc-controller-manager-scraper.yaml
# of the target default of pytest
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capc-controller-manager-scraper
  namespace: capc-system
