apiVersion: v1
kind: Pod
metadata:
  name: My_Pod  # error: name-invalid
  namespace: ${NAMESPACE}
  labels: {app: "two words", ok.example.com/Key_1: ""}  # error: name-invalid
spec:
  containers:
  - name: app
    ports:
    - {name: fifteen-letters, containerPort: 1}
    - {name: sixteen--letters, containerPort: 2}  # error: name-invalid
  - name: app  # error: name-invalid more than one container
---
apiVersion: v1
kind: Service
metadata: {name: with.dot}  # error: name-invalid
spec: {ports: [{name: longer-than-fifteen-is-fine-here, port: 1}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "system:Any_Name"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {}}  # error: name-invalid no name
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a/b: c}}  # error: name-invalid
---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 1}, {port: 2}]}}  # error: name-invalid has no name
