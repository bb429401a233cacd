# render golden file: cloudstackcluster.infrastructure.cluster.x-k8s.io_eksa-system_small.yaml
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata:
  name: small
  namespace: eksa-system
spec:
  controlPlaneEndpoint:
    host: "192.0.2.1"
    port: 6443
  failureDomains:
  - name: default-az-0
    zone:
      name: zone1
      network:
        name: net1
    acsEndpoint:
      name: global
      namespace: eksa-system
