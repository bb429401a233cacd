apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: app, namespace: default, labels: {app: app}}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
---
apiVersion: v1
kind: Service
metadata: {name: app, namespace: default, labels: {app: app}}
spec:
  selector: {app: app}
  ports:
  - {name: https, port: 443, targetPort: 8443}
  - {name: stray, port: 9999}  # warning: monitor-miswired is scraped on port 9999
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: endpoints, namespace: default}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [app]}]}
  endpoints:
  - {port: https, scheme: https, bearerTokenFile: /token, tlsConfig: {insecureSkipVerify: true}}
  - {port: https, scheme: "${SCHEME:=https}", bearerTokenFile: /token, tlsConfig: {insecureSkipVerify: true}}
  - {port: stray}
  - {port: https}  # error: monitor-miswired plain HTTP
  - {port: https, scheme: https}  # error: monitor-miswired no credentials
  - {port: https, scheme: https, bearerTokenFile: /token}  # error: monitor-miswired self-signed
  - {port: http}  # error: monitor-miswired no port named
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: wrong-namespace, namespace: monitoring}
spec: {selector: {matchLabels: {app: app}}}  # error: monitor-miswired it would match Pod default/app
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: not-in-the-input, namespace: monitoring}
spec: {namespaceSelector: {matchNames: [kube-system]}, selector: {matchLabels: {k8s-app: kubelet}}}  # warning: monitor-miswired
