apiVersion: apps/v1
kind: Deployment
metadata: {name: app, creationTimestamp: null}
spec:
  replica: 1  # error: schema unknown field
  containers: []  # error: schema unknown field
  inventedNextYear: true  # warning: schema unknown field
  minReadySeconds: ${SECONDS}
  revisionHistoryLimit: ${LIMIT:=ten}  # error: schema not an integer
  selector: {matchLabels: {app: other}}  # error: schema its own pod template
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: {name: data}  # error: schema is a map, not a list
      containers:
      - name: app
        env: [{name: DEBUG, value: no}]  # error: schema is a boolean, not a string
        resources: {limits: {cpu: 0.5, memory: 1Gi}}
      - name: other
        resources: {limits: {memory: 1GB}}  # error: schema not a quantity
        volumeMounts: [{name: absent, mountPath: /a}]  # error: schema not among its volumes
---
apiVersion: policy/v1beta1  # error: schema not served since Kubernetes 1.25
kind: PodDisruptionBudget
metadata: {name: app}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              tier: {type: string, enum: [gold]}
              code: {type: string, pattern: "^[[:digit:]]+$"}
              typo: {type: string, maxLenght: 3}  # error: schema not a keyword
              port: {x-kubernetes-int-or-string: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec:
  size: large  # error: schema not an integer
  colour: red  # error: schema unknown field
  port: http
  tier: Gold  # error: schema `spec.tier` is not valid
  code: a1  # error: schema `spec.code` is not valid
  free: {anything: [1]}
