# render golden file: machinedeployment.cluster.x-k8s.io_eksa-system_full-batch.yaml
# of the target default of pytest
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: full-batch
  namespace: eksa-system
  labels:
    cluster.x-k8s.io/cluster-name: full
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
spec:
  clusterName: full
  rollout:
    strategy:
      rollingUpdate:
        maxSurge: 2
        maxUnavailable: 1
      type: RollingUpdate
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: full
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: full
    spec:
      clusterName: full
      version: v1.30.1-eks-1-30-1
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: full-batch-8c754516
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: full-batch-379a6ad1
