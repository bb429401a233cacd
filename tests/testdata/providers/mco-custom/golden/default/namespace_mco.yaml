# render golden file: namespace_mco.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: mco
  labels:
    name: mco
    openshift.io/cluster-monitoring: "true"
    openshift.io/run-level: ""
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
  annotations:
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
