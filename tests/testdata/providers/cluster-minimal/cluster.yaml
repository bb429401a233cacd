apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: small}
spec:
  kubernetesVersion: 1.30
  datacenterRef: {name: lab}
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  controlPlaneConfiguration:
    count: 1
    endpoint: {host: 192.0.2.1}
    machineGroupRef: {name: node}
  workerNodeGroupConfigurations:
  - machineGroupRef: {name: node}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackDatacenterConfig
metadata: {name: lab}
spec:
  zones: [{name: zone1, network: {name: net1}}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackMachineConfig
metadata: {name: node}
spec:
  template: {name: rhel}
  computeOffering: {name: large}
  affinity: no
