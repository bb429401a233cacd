apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: blocked}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # error: policy-blocks-port admit nobody to port 8443
---
apiVersion: v1
kind: Pod
metadata: {name: admitted, labels: {scraped: "true"}}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}  # warning: policy-blocks-port API server
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-the-plain-port}
spec: {podSelector: {}, ingress: [{ports: [{port: 8080}, {port: 8443, protocol: UDP}]}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: range}
spec:
  podSelector: {matchLabels: {scraped: "true"}}
  policyTypes: [Ingress, Egress]
  ingress: [{ports: [{port: 8400, endPort: 8500}]}]
