# render golden file: serviceaccount_openshift-machine-config-operator_machine-config-daemon.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: machine-config-daemon
  namespace: openshift-machine-config-operator
