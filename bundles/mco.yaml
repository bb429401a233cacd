# OKD image names for 4.21. A real cluster takes its images from its release: pass that images.json instead.
name: machine-config-operator
version: 4.21.0
images:
  machine-config-operator: quay.io/openshift/origin-machine-config-operator:4.21
  kube-rbac-proxy: quay.io/openshift/origin-kube-rbac-proxy:4.21
  pod: quay.io/openshift/origin-pod:4.21
  keepalived-ipfailover: quay.io/openshift/origin-keepalived-ipfailover:4.21
  coredns: quay.io/openshift/origin-coredns:4.21
  haproxy-router: quay.io/openshift/origin-haproxy-router:4.21
  baremetal-runtimecfg: quay.io/openshift/origin-baremetal-runtimecfg:4.21
  oauth-proxy: quay.io/openshift/origin-oauth-proxy:4.21
  docker-registry: quay.io/openshift/origin-docker-registry:4.21
