# render golden file: serviceaccount_openshift-machine-config-operator_machine-config-operator.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-operator
  namespace: openshift-machine-config-operator
