provider: cloudstack-cluster
bundle: ../bundles.yaml
values: {cluster: cluster.yaml}
