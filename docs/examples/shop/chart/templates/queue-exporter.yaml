{{- if .Values.queueExporter.enabled -}}
{{- $labels := include "shop.labels" (list . "queue-exporter") -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-queue-exporter
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-queue-exporter
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}-queue-exporter
      containers:
        - name: exporter
          image: {{ .Values.queueExporter.image }}
          ports:
            - {name: metrics, containerPort: 9400}
{{- end }}
