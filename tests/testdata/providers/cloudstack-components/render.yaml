provider: cloudstack
bundle: ../bundles.yaml
values:
  tls: cert-manager
  monitor: true
  variables: {CONCURRENCY: 5}
  overridesFolder: /overrides
