sources: [a.yaml]
