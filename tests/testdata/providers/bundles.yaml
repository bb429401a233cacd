apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Bundles
metadata: {name: bundles-1}
spec:
  versionsBundles:
  - kubeVersion: "1.30"
    eksD: {manifestUrl: eksd-1-30.yaml}
    certManager:
      manifest: {uri: "https://example.com/cert-manager/v1.19.3/cert-manager.yaml"}
      controller: {uri: "example.com/jetstack/cert-manager-controller:v1.19.3"}
    clusterAPI:
      components: {uri: "https://example.com/cluster-api/v1.13.2/core-components.yaml"}
      controller: {uri: "example/cluster-api-controller:v1.13.2"}
      kubeProxy: {uri: "example.com/brancz/kube-rbac-proxy:v0.21.0"}
    cloudStack:
      components: {uri: v0.6.1/infrastructure-components.yaml}
      metadata: {uri: v0.6.1/metadata.yaml}
      clusterAPIController: {uri: "example.com/capc/manager:v0.6.1"}
      kubeRbacProxy: {uri: "example.com/brancz/kube-rbac-proxy:v0.21.0"}
      kubeVip: {uri: "example.com/kube-vip/kube-vip:v1.0.4"}
  - kubeVersion: "1.9"
