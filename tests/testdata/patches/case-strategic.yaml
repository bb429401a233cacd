patches:
- patch:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app, namespace: old, finalizers: [third, first], labels: {a: null}}
    spec:
      strategy: {$patch: replace, type: Recreate}
      template:
        spec:
          tolerations: [{key: b}]
          volumes: [{name: data, emptyDir: null, secret: {secretName: s}}]
          containers:
          - {name: new, image: new}
          - name: b
            env: [{name: B, value: "3"}, {name: C, value: "4"}, {name: A, $patch: delete}]
            ports: [{containerPort: 53, protocol: UDP, name: dns}, {containerPort: 9, protocol: TCP}]
          - {name: a, args: [three], ports: [{containerPort: 3}, {containerPort: 2, name: renamed}]}
