# render golden file: serviceaccount_openshift-machine-config-operator_machine-config-controller.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-controller
  namespace: openshift-machine-config-operator
