apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: app}
rules: [{apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: app}
roleRef: {kind: ClusterRole, name: app}
subjects: [{kind: ServiceAccount, name: app, namespace: ns}]
---
apiVersion: v1
kind: Pod
metadata: {name: app, namespace: ns, labels: {app: app}}
spec:
  serviceAccountName: app  # error: proxy-rbac-missing must create subjectaccessreviews
  containers:
  - {name: main, args: ["--metrics-bind-address=:9000", --metrics-secure], ports: [{name: https, containerPort: 9000}]}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: app, namespace: ns}
spec:
  selector: {matchLabels: {app: app}}
  podMetricsEndpoints:
  - {port: https, scheme: https, authorization: {credentials: {name: token, key: token}}}
  - {port: https}  # error: monitor-miswired it serves HTTPS
