apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Service
  metadata: {name: first, namespace: a, annotations: {service.beta.openshift.io/serving-cert-secret-name: tls}}
- apiVersion: v1
  kind: Service
  metadata:
    name: old-spelling
    namespace: a
    annotations: {service.alpha.openshift.io/serving-cert-secret-name: tls}  # error: cert-secret-shared Service a/first
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata: {name: third, namespace: a}
  spec: {secretName: tls}  # error: cert-secret-shared
- apiVersion: v1
  kind: Service
  metadata:
    name: both-spellings-elsewhere
    namespace: b
    annotations:
      service.alpha.openshift.io/serving-cert-secret-name: tls
      service.beta.openshift.io/serving-cert-secret-name: tls
