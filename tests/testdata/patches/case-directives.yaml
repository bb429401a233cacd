patches:
- patch: {apiVersion: v1, kind: Service, metadata: {name: hook, namespace: old}, $patch: delete}
- patch:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app, namespace: old}
    spec:
      strategy: {$patch: delete}
      template: {spec: {containers: [{$patch: replace}, {name: only}]}}
