apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: open, labels: {app: open}}
spec:
  containers:
  - {name: app, args: ["--metrics-bind-address=:8080"]}  # error: proxy-bypass
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
---
apiVersion: v1
kind: Service
metadata: {name: open}
spec:
  selector: {app: open}
  ports:
  - {name: guarded, port: 8443}
  - {name: plain, port: 8080}  # error: proxy-bypass leads straight to port 8080
---
apiVersion: v1
kind: Pod
metadata: {name: no-flag}
spec:
  containers:
  - {name: app}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # warning: proxy-bypass
---
apiVersion: v1
kind: Pod
metadata: {name: closed}
spec:
  containers:
  - {name: app, args: [--host=127.0.0.1]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
