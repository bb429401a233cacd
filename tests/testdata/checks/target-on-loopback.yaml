apiVersion: v1
kind: Pod
metadata: {name: app, labels: {app: app}}
spec:
  containers:
  - name: main
    args: ["--metrics-addr=127.0.0.1:8080", "--health-probe-bind-address=:8081"]
    ports: [{name: metrics, containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: app}
spec:
  selector: {app: app}
  ports:
  - {name: metrics, port: 8080}  # error: target-on-loopback --metrics-addr=127.0.0.1:8080
  - {name: health, port: 8081}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  podMetricsEndpoints:
  - port: metrics  # error: target-on-loopback only on loopback
