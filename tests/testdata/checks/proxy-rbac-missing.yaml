apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reviews}
rules: [{apiGroups: ["*"], resources: [tokenreviews, subjectaccessreviews], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: reviews}
subjects: [{kind: ServiceAccount, name: app, namespace: a}, {kind: Group, name: "system:serviceaccounts:c"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: not-cluster-wide, namespace: b}
roleRef: {kind: ClusterRole, name: reviews}
subjects: [{kind: ServiceAccount, name: app}]
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: bound, namespace: a}
  spec:
    serviceAccountName: app
    containers: &proxied
    - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
    - {name: kube-rbac-proxy, args: ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]}
- apiVersion: v1
  kind: Pod
  metadata: {name: bound-by-group, namespace: c}
  spec: {containers: *proxied}
- apiVersion: v1
  kind: Pod
  metadata: {name: role-binding-only, namespace: b}
  spec: {serviceAccountName: app, containers: *proxied}  # error: proxy-rbac-missing
- apiVersion: v1
  kind: Pod
  metadata: {name: account-not-in-the-input, namespace: d}
  spec: {serviceAccountName: other, containers: *proxied}  # warning: proxy-rbac-missing
