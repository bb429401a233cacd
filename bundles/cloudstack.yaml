# It names no `components`, so the provider uses its own template and needs no network.
name: cluster-api-provider-cloudstack
version: 0.6.1
images:
  manager: gcr.io/k8s-staging-capi-cloudstack/capi-cloudstack-controller:v0.6.1
  kube-rbac-proxy: quay.io/brancz/kube-rbac-proxy:v0.22.0
