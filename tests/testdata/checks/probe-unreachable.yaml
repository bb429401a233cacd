apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: probes}
spec:
  containers:
  - name: app
    args: ["--metrics-addr=127.0.0.1:8080"]
    startupProbe: {tcpSocket: {port: 8080}}  # error: probe-unreachable bound to loopback
    livenessProbe: {httpGet: {port: 8443, path: /livez, scheme: HTTPS}}  # error: probe-unreachable no token
    readinessProbe: {httpGet: {port: https, path: /healthz, scheme: HTTPS}}  # error: probe-unreachable does not declare
  - name: kube-rbac-proxy
    args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/", --ignore-paths=/healthz]
    ports: [{name: https, containerPort: 8443}]
    startupProbe: {tcpSocket: {port: 8443, host: 127.0.0.1}}  # error: probe-unreachable the node
    livenessProbe: {httpGet: {port: https, path: /healthz}}  # error: probe-unreachable plain HTTP
    readinessProbe: {httpGet: {port: https, path: "/healthz?full=1", scheme: HTTPS}}
---
apiVersion: v1
kind: Pod
metadata: {name: on-the-host}
spec:
  hostNetwork: true
  containers:
  - name: app
    args: ["--listen=127.0.0.1:8080"]
    livenessProbe: {httpGet: {port: 8080, host: 127.0.0.1}}
