# A key at the top level is the default for every target. `render schema` describes them all.
bundle: bundle.yaml
sources: [templates/]
values:
  replicas: 1
  logLevel: 2
  resources:
    requests: {cpu: 10m, memory: 64Mi}

targets:
  prod:
    namespace: my-operator
    values: {replicas: 2}
    protect:
      - {workload: my-operator, port: metrics}
