# render golden file: cloudstackmachinetemplate.infrastructure.cluster.x-k8s.io_eksa-system_full-etcd-8c754516.yaml
# of the target default of pytest
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: full-etcd-8c754516
  namespace: eksa-system
  annotations:
    mountpath.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /data
    device.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /dev/vdb
    filesystem.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: ext4
    label.diskoffering.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: data
    symlinks.cloudstack.anywhere.eks.amazonaws.com/v1alpha1: /var/log:/data/log
spec:
  template:
    spec:
      template:
        name: rhel
      offering:
        name: large
      diskOffering:
        name: Custom
        mountPath: /data
        device: /dev/vdb
        filesystem: ext4
        label: data
        customSizeInGB: 20
      affinityGroupIDs:
      - group
      details:
        memory: "8"
