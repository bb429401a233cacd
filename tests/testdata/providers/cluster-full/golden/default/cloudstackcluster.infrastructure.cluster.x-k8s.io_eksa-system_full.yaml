# render golden file: cloudstackcluster.infrastructure.cluster.x-k8s.io_eksa-system_full.yaml
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata:
  name: full
  namespace: eksa-system
spec:
  controlPlaneEndpoint:
    host: "192.0.2.1"
    port: 443
  failureDomains:
  - name: az-1
    zone:
      name: zone1
      network:
        name: net1
    domain: ROOT
    account: admin
    acsEndpoint:
      name: first
      namespace: eksa-system
  - name: az-2
    zone:
      id: "2"
      network:
        id: "3"
        name: net3
    acsEndpoint:
      name: global
      namespace: eksa-system
