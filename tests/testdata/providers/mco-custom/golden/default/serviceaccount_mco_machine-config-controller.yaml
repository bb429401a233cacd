# render golden file: serviceaccount_mco_machine-config-controller.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-controller
  namespace: mco
