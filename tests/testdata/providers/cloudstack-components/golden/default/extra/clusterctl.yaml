# render golden file: extra/clusterctl.yaml
# of the target default of pytest
providers:
- name: cluster-api
  type: CoreProvider
  url: /overrides/cluster-api/v1.13.2/core-components.yaml
  version: v1.13.2
- name: cloudstack
  type: InfrastructureProvider
  url: /overrides/infrastructure-cloudstack/v0.6.1/infrastructure-components.yaml
  version: v0.6.1
overridesFolder: /overrides
images:
  cert-manager/cert-manager-controller:
    repository: example.com/jetstack
    tag: v1.19.3
  cluster-api/cluster-api-controller:
    repository: docker.io/example
    tag: v1.13.2
  cluster-api/kube-rbac-proxy:
    repository: example.com/brancz
    tag: v0.21.0
  infrastructure-cloudstack/manager:
    repository: example.com/capc
    tag: v0.6.1
  infrastructure-cloudstack/kube-rbac-proxy:
    repository: example.com/brancz
    tag: v0.21.0
cert-manager:
  timeout: 30m
  url: /overrides/cert-manager/v1.19.3/cert-manager.yaml
  version: v1.19.3
