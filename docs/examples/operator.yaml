# An operator as it is usually shipped: anyone in the cluster can read its metrics.
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: demo}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: demo}
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: operator
      containers:
        - name: manager
          image: ghcr.io/example/operator:v1.4.0
          args: ["--metrics-addr=:8080", "--health-probe-bind-address=:8081"]
          ports:
            - {name: metrics, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
---
apiVersion: v1
kind: Service
metadata: {name: operator, namespace: demo, labels: {app: operator}}
spec:
  selector: {app: operator}
  ports:
    - {name: metrics, port: 8080}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: operator, namespace: demo}
spec:
  selector:
    matchLabels: {app: operator}
  endpoints:
    - port: metrics
