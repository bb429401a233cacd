provider: cloudstack
bundle: ../../providers/bundles.yaml
values:
  kubeVersion: 1.3
