apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: old, finalizers: [first, second], labels: {tier: front, a: b}}
spec:
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  template:
    spec:
      serviceAccountName: app
      tolerations: [{key: a}]
      volumes: [{name: data, emptyDir: {}}]
      containers:
      - {name: a, image: a, args: [one, two], ports: [{containerPort: 1}, {containerPort: 2, name: two}]}
      - name: b
        image: b
        env: [{name: A, value: "1"}, {name: B, value: "2"}]
        ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: old, labels: {tier: back}}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: old}, spec: {ports: [{port: 443, name: a}]}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: app, namespace: old}, spec: {items: [{name: a, v: 1}, {name: b}], map: {a: 1}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: app}
roleRef: {kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: app, namespace: old}
- {kind: ServiceAccount, name: prometheus, namespace: monitoring}
- {kind: User, name: admin}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook}
webhooks: [{name: a.example.com, clientConfig: {service: {name: hook, namespace: old}}}]
