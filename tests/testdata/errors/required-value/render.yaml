sources: [a.yaml.j2]
