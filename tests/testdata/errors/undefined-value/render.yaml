sources: [a.yaml.j2]
values: {replicas: 1}
