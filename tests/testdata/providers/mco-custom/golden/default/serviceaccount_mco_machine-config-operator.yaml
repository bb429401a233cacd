# render golden file: serviceaccount_mco_machine-config-operator.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-operator
  namespace: mco
