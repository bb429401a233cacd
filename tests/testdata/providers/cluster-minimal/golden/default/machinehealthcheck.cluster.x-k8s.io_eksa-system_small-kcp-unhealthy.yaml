# render golden file: machinehealthcheck.cluster.x-k8s.io_eksa-system_small-kcp-unhealthy.yaml
# of the target default of pytest
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: small-kcp-unhealthy
  namespace: eksa-system
spec:
  clusterName: small
  selector:
    matchLabels:
      cluster.x-k8s.io/control-plane: ""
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
      unhealthyLessThanOrEqualTo: 100%
