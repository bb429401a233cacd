# render golden file: clusterrole_capc-manager-role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc-manager-role
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - clusters/status
  - machines/status
  - machinesets
  - machinesets/status
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - controlplane.cluster.x-k8s.io
  - etcdcluster.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
  - kubeadmcontrolplanes/status
  - etcdadmclusters
  - etcdadmclusters/status
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - cloudstackmachinetemplates
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - cloudstackaffinitygroups
  - cloudstackaffinitygroups/status
  - cloudstackaffinitygroups/finalizers
  - cloudstackclusters
  - cloudstackclusters/status
  - cloudstackclusters/finalizers
  - cloudstackfailuredomains
  - cloudstackfailuredomains/status
  - cloudstackfailuredomains/finalizers
  - cloudstackisolatednetworks
  - cloudstackisolatednetworks/status
  - cloudstackisolatednetworks/finalizers
  - cloudstackmachines
  - cloudstackmachines/status
  - cloudstackmachines/finalizers
  - cloudstackmachinestatecheckers
  - cloudstackmachinestatecheckers/status
  - cloudstackmachinestatecheckers/finalizers
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
