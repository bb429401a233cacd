# One release's images. Templates read them as `images.NAME`.
name: my-operator
version: 0.1.0
images:
  manager: ghcr.io/example/my-operator:v0.1.0
  kube-rbac-proxy: quay.io/brancz/kube-rbac-proxy:v0.22.0
