apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Pod
metadata: {name: off-by-account}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # error: proxy-token-missing
---
apiVersion: v1
kind: Pod
metadata: {name: on-again}
spec:
  automountServiceAccountToken: true
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
