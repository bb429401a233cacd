# render golden file: serviceaccount_openshift-machine-config-operator_machine-config-server.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-server
  namespace: openshift-machine-config-operator
