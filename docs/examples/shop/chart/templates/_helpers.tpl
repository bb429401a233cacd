{{/* Takes the root context and a component's name. */}}
{{- define "shop.labels" -}}
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/name: {{ last . }}
{{- end }}
