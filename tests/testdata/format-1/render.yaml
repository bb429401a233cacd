sources: [objects.yaml]
targets: {dev: , prod: }
