apiVersion: v1
kind: Pod
metadata: {name: one-pod}
spec:
  containers:
  - name: a
    args: ["--listen=127.0.0.1:1000", "--metrics-addr=127.0.0.1:2000"]
    ports: [{containerPort: 3000}, {containerPort: 4000}, {containerPort: 5000}]
  - name: b
    env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    args:
    - --listen=:1000  # error: port-clash
    - --metrics-addr=[$(IP)]:2000
    - --health-port=5000
    - --server-address=localhost:3000
    ports:
    - containerPort: 3000  # error: port-clash
    - {containerPort: 4000, protocol: UDP}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: first}
spec:
  template:
    spec: &host
      hostNetwork: true
      nodeSelector: {kubernetes.io/os: linux, pool: a}
      containers: [{name: a, args: ["--listen=127.0.0.1:9100"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-nodes}
spec:
  hostNetwork: true
  nodeSelector: {kubernetes.io/os: windows}
  containers: [{name: a, args: ["--listen=127.0.0.1:9100"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: control-plane-only}
spec:
  hostNetwork: true
  nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
  tolerations: [{operator: Exists}]
  containers: [{name: a, args: ["--listen=127.0.0.1:9100"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: depends-on-labels}
spec:
  hostNetwork: true
  nodeSelector: {kubernetes.io/os: linux, gpu: "true", node-role.kubernetes.io/worker: ""}
  containers: [{name: a, args: ["--listen=localhost:9100"]}]  # warning: port-clash
---
apiVersion: v1
kind: Pod
metadata: {name: same-nodes}
spec:
  hostNetwork: true
  containers: [{name: a, args: ["--listen=127.0.0.1:9100"]}]  # error: port-clash DaemonSet first
---
apiVersion: v1
kind: Pod
metadata: {name: one-may-be-a-client}
spec:
  containers:
  - {name: server, args: [--port=6379]}
  - {name: client, args: [--host=127.0.0.1, --port=6379]}  # warning: port-clash
