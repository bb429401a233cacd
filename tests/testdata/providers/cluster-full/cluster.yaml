apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: full}
spec:
  kubernetesVersion: "1.30"
  eksaVersion: v0.22.0
  datacenterRef: {kind: CloudStackDatacenterConfig, name: lab}
  podIamConfig: {serviceAccountIssuer: "https://issuer.example.com"}
  clusterNetwork:
    cniConfig: {cilium: {}}
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
    dns: {resolvConf: {path: /etc/other-resolv.conf}}
    nodes: {cidrMaskSize: 26}
  proxyConfiguration:
    httpProxy: http://user:p%40ss@proxy.example.com:3128
    httpsProxy: http://proxy.example.com:3128
    noProxy: [.example.com]
  registryMirrorConfiguration:
    endpoint: mirror.example.com
    port: 5000
    caCertContent: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    ociNamespaces: [{registry: public.ecr.aws, namespace: eks}]
  externalEtcdConfiguration: {count: 3, machineGroupRef: {name: disk}}
  controlPlaneConfiguration:
    count: 3
    endpoint: {host: "192.0.2.1:443"}
    machineGroupRef: {name: plain}
    certSANs: [api.example.com]
    labels: {zone: ds.meta_data.failuredomain}
    taints: [{key: dedicated, effect: NoSchedule}]
    apiServerExtraArgs: {audit-log-maxage: 7}
    auditPolicyContent: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}"
    upgradeRolloutStrategy: {rollingUpdate: {maxSurge: 0}}
  workerNodeGroupConfigurations:
  - name: batch
    machineGroupRef: {name: disk}
    autoscalingConfiguration: {minCount: 1, maxCount: 5}
    kubeletConfiguration: {maxPods: 20}
    taints: [{key: batch, value: "yes", effect: NoExecute}]
    upgradeRolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackDatacenterConfig
metadata: {name: lab}
spec:
  availabilityZones:
  - name: az-1
    credentialsRef: first
    account: admin
    domain: ROOT
    managementApiEndpoint: https://cloudstack.example.com:8443/client/api
    zone: {name: zone1, network: {name: net1}}
  - name: az-2
    zone: {id: "2", network: {id: "3", name: net3}}
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackMachineConfig
metadata: {name: plain}
spec:
  template: {id: "1"}
  computeOffering: {name: large}
  affinity: anti
  users: [{name: capc, sshAuthorizedKeys: [ssh-ed25519 AAAA a comment]}]
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: CloudStackMachineConfig
metadata: {name: disk}
spec:
  template: {name: rhel}
  computeOffering: {name: large}
  affinityGroupIds: [group]
  userCustomDetails: {memory: 8}
  diskOffering: {name: Custom, customSizeInGB: 20, mountPath: /data, device: /dev/vdb, filesystem: ext4, label: data}
  symlinks: {/var/log: /data/log}
