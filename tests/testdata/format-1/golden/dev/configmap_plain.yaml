# render golden file: configmap_plain.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
