# render golden file: serviceaccount_mco_machine-config-server.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-server
  namespace: mco
