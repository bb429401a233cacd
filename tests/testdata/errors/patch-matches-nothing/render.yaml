sources: [a.yaml]
patches:
  - target: {kind: ConfigMap, name: aa}
    patch: {data: {a: b}}
