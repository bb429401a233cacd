apiVersion: v1
kind: Pod
metadata: {name: ports, namespace: ns}
spec:
  containers:
    - name: named
      image: example.com/a:1
      ports:
        - {name: http-metrics, containerPort: 8080}  # warning: metrics-open port 8080 of named
        - {name: metricsservice, containerPort: 9666}
        - {name: web, containerPort: 80}
    - name: flagged
      image: example.com/b:1
      args:
        - --metrics-addr=:8081  # warning: metrics-open port 8081 of flagged
    - name: known  # warning: metrics-open port 9402 of known
      image: mirror.example.com/quay/jetstack/cert-manager-controller:v1.15.0
    - name: local
      image: example.com/c:1
      args: ["--metrics-addr=127.0.0.1:8082"]
    - name: switched-off
      image: example.com/d:1
      args: ["--metrics-bind-address=0"]
      ports: [{name: metrics, containerPort: 8083}]
    - name: guarded
      image: example.com/e:1
      args: ["--metrics-bind-address=:8443", --metrics-secure]
