# Objects that reach the CEL rules of Cluster API's CRDs.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: v, value: "2"}, {name: cloud-provider, value: external}]
      diskSetup:
        partitions:
        - {device: /dev/sdb, layout: true}
        - {device: /dev/sdc, diskLayout: [{percentage: 40, partitionType: Linux}, {percentage: 60, partitionType: LVM}]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: control}
spec:
  replicas: 3
  version: v1.34.1
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: control}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer: {extraArgs: [{name: profiling, value: "false"}, {name: v, value: "2"}]}
      etcd: {local: {extraArgs: [{name: snapshot-count, value: "1000"}, {name: log-level, value: info}]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: edge}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/16]}}
  topology:
    classRef: {name: small}
    version: v1.34.1
    controlPlane:
      healthCheck:
        checks:
          unhealthyMachineConditions: [{type: Readys, status: "False", timeoutSeconds: 60}]
