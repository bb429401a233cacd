sources: [a.yaml]
patches:
  - target: {kind: Secret}
    patch: [{op: add, path: /stringData/a/b/c, value: x}]
