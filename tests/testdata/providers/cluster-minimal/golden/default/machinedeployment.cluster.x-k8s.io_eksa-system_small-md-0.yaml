# render golden file: machinedeployment.cluster.x-k8s.io_eksa-system_small-md-0.yaml
# of the target default of pytest
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: small-md-0
  namespace: eksa-system
  labels:
    cluster.x-k8s.io/cluster-name: small
spec:
  clusterName: small
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: small
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: small
    spec:
      clusterName: small
      version: v1.30.1-eks-1-30-1
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: small-md-0-2fd5a4bc
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: small-md-0-c8e52a5d
