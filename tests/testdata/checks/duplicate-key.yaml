apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  labels: &labels
    app: one
    app: two  # warning: duplicate-key at line 6 and again at line 7
data:
  <<: *labels
  app: overriding a merged key is no duplicate
