{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop, namespace: ns}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ns}, data: {level: info}}
---
{apiVersion: v1, kind: Secret, metadata: {name: filled-later, namespace: ns}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shard-1, namespace: ns}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: leader, namespace: ns}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: shop-selfsigned, namespace: ns}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: ns}, spec: {ports: [{port: 443}]}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: hook, namespace: ns}
spec:
  secretName: hook-tls
  issuerRef: {name: selfsigned}  # warning: reference-dangling Issuer ns/selfsigned
---
apiVersion: v1
kind: Pod
metadata: {name: shop, namespace: ns}
spec:
  serviceAccountName: shpo  # warning: reference-dangling ServiceAccount ns/shpo
  imagePullSecrets: [{name: made-by-the-user}, {name: shard-2}]
  containers:
  - name: main
    env:
    - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: levle}}}  # error: reference-dangling key `levle`
    - {name: B, valueFrom: {configMapKeyRef: {name: settings, key: more, optional: true}}}
    - {name: C, valueFrom: {secretKeyRef: {name: filled-later, key: word}}}
  volumes:
  - {name: a, secret: {secretName: hook-tls, items: [{key: tls.crt, path: a}]}}
  - {name: b, secret: {secretName: hook-tsl}}  # warning: reference-dangling Secret ns/hook-tsl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: leader, namespace: ns}
roleRef: {kind: ClusterRole, name: leader}  # warning: reference-dangling Role ns/leader is
subjects:
- {kind: ServiceAccount, name: shop, namespace: system}  # warning: reference-dangling ServiceAccount ns/shop is
- {kind: ServiceAccount, name: prometheus, namespace: monitoring}
- {kind: User, name: shop}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hook
  annotations: {cert-manager.io/inject-ca-from: other/hook}  # error: reference-dangling Certificate ns/hook is
webhooks:
- clientConfig: {service: {name: hook, namespace: ns, port: 9443}}  # warning: reference-dangling port 9443
