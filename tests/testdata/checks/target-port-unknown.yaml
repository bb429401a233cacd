apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  containers: [{name: web, ports: [{name: metrics, containerPort: 80}, {name: later, containerPort: "${PORT}"}]}]  # error: schema
  initContainers: [{name: sidecar, restartPolicy: Always, ports: [{name: native, containerPort: 81}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
  - {name: a, port: 1, targetPort: metrics}
  - {name: b, port: 2, targetPort: native}
  - {name: c, port: 3, targetPort: later}
  - {name: d, port: 4, targetPort: 9999}
  - {name: e, port: 5, targetPort: metric}  # error: target-port-unknown
  - {name: f, port: 6, targetPort: metrics, protocol: UDP}  # error: target-port-unknown
