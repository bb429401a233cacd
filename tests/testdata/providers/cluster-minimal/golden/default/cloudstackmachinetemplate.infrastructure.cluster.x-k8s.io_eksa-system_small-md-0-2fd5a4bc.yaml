# render golden file: cloudstackmachinetemplate.infrastructure.cluster.x-k8s.io_eksa-system_small-md-0-2fd5a4bc.yaml
# of the target default of pytest
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: small-md-0-2fd5a4bc
  namespace: eksa-system
spec:
  template:
    spec:
      template:
        name: rhel
      offering:
        name: large
      affinity: "no"
