apiVersion: v1
kind: Pod
metadata: {name: manager, namespace: a, labels: {app: manager}}
spec: {containers: [{name: manager, ports: [{containerPort: 80}]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: may-label-pods, namespace: a}
roleRef: {kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: v1
kind: Service
metadata: {name: leader, namespace: a}
spec: {selector: {app: manager, role: leader}, ports: [{port: 80}]}  # warning: service-selects-nothing
---
apiVersion: v1
kind: Service
metadata: {name: evidently-meant, namespace: a}
spec: {selector: {app: other}, ports: [{port: 80}]}  # error: service-selects-nothing
