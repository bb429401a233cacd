{{- $labels := include "shop.labels" (list . "dns") -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-dns
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-dns
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}-dns
      containers:
        - name: external-dns
          image: {{ .Values.dns.image }}
          args:
            - --source=service
            - --provider=aws
            - --domain-filter={{ .Values.dns.domain }}
          ports:
            - {name: http, containerPort: 7979}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
