bundle: ../../providers/bundles.yaml
sources: [a.yaml.j2]
