# render golden file: configmap_addon.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: addon}
data:
  secret.yaml: |
    apiVersion: v1
    kind: Secret
    metadata: {name: inner}
    stringData: {password: hunter2}
