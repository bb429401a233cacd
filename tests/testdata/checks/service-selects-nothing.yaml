apiVersion: v1
kind: Pod
metadata: {name: web, namespace: a, labels: {app: web, tier: front}}
spec: {containers: [{name: web, ports: [{containerPort: 80}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: right, namespace: a}
spec: {selector: {app: web, statefulset.kubernetes.io/pod-name: web-0}}
---
apiVersion: v1
kind: Service
metadata: {name: wrong-value, namespace: a}
spec: {selector: {app: api}}  # error: service-selects-nothing the nearest is Pod a/web, which has app=web
---
apiVersion: v1
kind: Service
metadata: {name: wrong-namespace, namespace: b}
spec: {selector: {app: web}}  # error: service-selects-nothing it would match Pod a/web
---
apiVersion: v1
kind: Service
metadata: {name: pods-not-in-the-input, namespace: b}
spec: {selector: {app: db}}  # warning: service-selects-nothing
---
apiVersion: v1
kind: Service
metadata: {name: no-selector, namespace: a}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: v1
kind: Service
metadata: {name: placeholders}
spec: {selector: {app: "${APP:=web}", tier: "${TIER}"}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: main, namespace: a}
---
apiVersion: v1
kind: Service
metadata: {name: made-by-an-operator, namespace: a}
spec: {selector: {app: database}}  # warning: service-selects-nothing
