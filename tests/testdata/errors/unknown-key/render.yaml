targets:
  prod:
    source: [a.yaml]
