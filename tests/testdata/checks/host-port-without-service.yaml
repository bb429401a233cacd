apiVersion: v1
kind: Pod
metadata: {name: agent, labels: {app: agent}}
spec:
  hostNetwork: true
  containers:
  - name: agent
    args:
    - --health-addr=127.0.0.1:9001
    - --metrics-addr=:9002  # warning: host-port-without-service 9002/TCP
    ports:
    - containerPort: 9000
    - {containerPort: 9000, protocol: UDP}  # warning: host-port-without-service 9000/UDP
---
apiVersion: v1
kind: Service
metadata: {name: agent}
spec: {selector: {app: agent}, ports: [{port: 9000}]}
---
apiVersion: v1
kind: Pod
metadata: {name: mapped}
spec:
  containers:
  - name: mapped
    ports:
    - {containerPort: 80, hostPort: 8080}  # warning: host-port-without-service 8080/TCP
    - {containerPort: 81, hostPort: 8081, hostIP: 127.0.0.1}
