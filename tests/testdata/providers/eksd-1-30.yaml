apiVersion: distro.eks.amazonaws.com/v1alpha1
kind: Release
metadata: {name: kubernetes-1-30-eks-1}
status:
  components:
  - name: kubernetes
    assets: [{name: kube-apiserver-image, image: {uri: "example.com/kubernetes/kube-apiserver:v1.30.1-eks-1-30-1"}}]
  - name: coredns
    assets: [{name: coredns-image, image: {uri: "example.com/coredns/coredns:v1.11.1-eks-1-30-1"}}]
  - name: etcd
    gitTag: v3.5.10
    assets:
    - {name: etcd-image, image: {uri: "example.com/etcd-io/etcd:v3.5.10-eks-1-30-1"}}
    - {arch: [arm64], archive: {uri: "https://example.com/etcd-arm64.tar.gz"}}
    - {arch: [amd64], archive: {uri: "https://example.com/etcd-amd64.tar.gz"}}
