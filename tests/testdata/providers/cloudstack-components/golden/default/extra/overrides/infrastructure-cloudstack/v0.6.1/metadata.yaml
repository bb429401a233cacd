# render golden file: extra/overrides/infrastructure-cloudstack/v0.6.1/metadata.yaml
# of the target default of pytest
---
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries: [{major: 0, minor: 6, contract: v1beta1}]
