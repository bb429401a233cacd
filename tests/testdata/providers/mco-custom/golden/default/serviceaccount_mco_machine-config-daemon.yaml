# render golden file: serviceaccount_mco_machine-config-daemon.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-daemon
  namespace: mco
