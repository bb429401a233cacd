# render golden file: machinehealthcheck.cluster.x-k8s.io_eksa-system_small-md-0-worker-unhealthy.yaml
# of the target default of pytest
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: small-md-0-worker-unhealthy
  namespace: eksa-system
spec:
  clusterName: small
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: small-md-0
  checks:
    nodeStartupTimeoutSeconds: 600
    unhealthyNodeConditions:
    - type: Ready
      status: Unknown
      timeoutSeconds: 300
    - type: Ready
      status: "False"
      timeoutSeconds: 300
  remediation:
    triggerIf:
      unhealthyLessThanOrEqualTo: 40%
