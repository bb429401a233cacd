# render golden file: cloudstackmachinetemplate.infrastructure.cluster.x-k8s.io_eksa-system_small-control-plane-1.yaml
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: small-control-plane-1
  namespace: eksa-system
spec:
  template:
    spec:
      template:
        name: rhel
      offering:
        name: large
      affinity: "no"
