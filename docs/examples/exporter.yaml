# An app that render does not know, with no flag for its address and a probe on its metrics port.
apiVersion: v1
kind: ServiceAccount
metadata: {name: exporter, namespace: demo}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exporter, namespace: demo}
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      serviceAccountName: exporter
      containers:
        - name: exporter
          image: ghcr.io/example/queue-exporter:v2.1.0
          args: ["--queue=orders"]
          ports:
            - {name: metrics, containerPort: 9400}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
