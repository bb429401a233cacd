# render golden file: cloudstackmachinetemplate.infrastructure.cluster.x-k8s.io_eksa-system_full-control-plane-cd1e1bab.yaml
# of the target default of pytest
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: full-control-plane-cd1e1bab
  namespace: eksa-system
spec:
  template:
    spec:
      template:
        id: "1"
      offering:
        name: large
      affinity: anti
