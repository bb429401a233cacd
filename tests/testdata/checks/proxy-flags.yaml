apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reviews}
roleRef: {kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: flags}
spec:
  volumes: [{name: ca, configMap: {name: ca}}]
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - name: kube-rbac-proxy
    volumeMounts: [{name: ca, mountPath: /ca}]
    args:
    - --upstream=http://127.0.0.1:8080/
    - --client-ca-file=/ca/ca.crt
    - --secure-listen-address=::1:8443  # error: proxy-flags not a host and a port
    - --insecure-listen-address=:8081  # warning: proxy-flags plain text
    - --logtostderr  # warning: proxy-flags removed
    - --tls-cert-file=/tls/tls.crt  # error: proxy-flags no volume provides
    - --tls-private-key-file=/ca/tls.key
    - --tls-min-version=1.2  # error: proxy-flags unknown
    - --tls-ciphers-suites=A  # error: proxy-flags not a known flag
    - --ignore-paths=/healthz,/*  # error: proxy-flags lets anyone read /metrics
    - --v=10  # warning: proxy-flags tokens
---
apiVersion: v1
kind: Pod
metadata: {name: contradiction}
spec:
  containers:
  - {name: app, args: ["--metrics-addr=127.0.0.1:8080"]}
  - name: kube-rbac-proxy
    args:
    - --secure-listen-address=0.0.0.0:8443
    - --upstream=http://127.0.0.1:8080/
    - --allow-paths=/metrics
    - --ignore-paths=/healthz  # error: proxy-flags exclude each other
