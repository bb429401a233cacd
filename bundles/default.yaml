# The proxy image for `inject`, and for projects that name no bundle.
name: default
version: 0.22.0
images:
  kube-rbac-proxy: quay.io/brancz/kube-rbac-proxy:v0.22.0
