apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: right}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=localhost:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
---
apiVersion: v1
kind: Pod
metadata: {name: other-port, annotations: {manifest-render/waive: proxy-bypass}}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8082"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # error: proxy-upstream-mismatch 127.0.0.1:8082
---
apiVersion: v1
kind: Pod
metadata: {name: other-family}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=[::1]:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # error: proxy-upstream-mismatch
---
apiVersion: v1
kind: Pod
metadata: {name: no-flag, annotations: {manifest-render/waive: proxy-bypass}}
spec:
  containers:
  - {name: app, ports: [{name: metrics, containerPort: 9090}]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # warning: proxy-upstream-mismatch cannot tell
---
apiVersion: v1
kind: Pod
metadata: {name: app-serves-tls}
spec:
  containers:
  - {name: app, args: ["--diagnostics-address=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # error: proxy-upstream-mismatch HTTPS
