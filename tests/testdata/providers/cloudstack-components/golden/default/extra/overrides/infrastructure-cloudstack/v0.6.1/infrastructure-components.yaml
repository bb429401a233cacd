# render golden file: extra/overrides/infrastructure-cloudstack/v0.6.1/infrastructure-components.yaml
# of the target default of pytest
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capc-controller-manager, namespace: capc-system}
spec:
  replicas: ${REPLICAS:=1}
  selector: {matchLabels: {control-plane: capc}}
  template:
    metadata: {labels: {control-plane: capc}, annotations: {kubectl.kubernetes.io/default-container: manager}}
    spec:
      serviceAccountName: capc
      containers:
      - name: manager
        image: example.com/capc/manager:v0.6.1
        args:
        - --diagnostics-address=127.0.0.1:8080
        - --concurrency=${CONCURRENCY:=10}
        - --insecure-diagnostics=true
      - name: kube-rbac-proxy
        image: example.com/brancz/kube-rbac-proxy:v0.21.0
        args:
        - --secure-listen-address=:8443
        - --upstream=http://127.0.0.1:8080/
        - --tls-cert-file=/etc/tls/private/tls.crt
        - --tls-private-key-file=/etc/tls/private/tls.key
        - --allow-paths=/metrics
        ports:
        - name: https
          containerPort: 8443
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
          limits:
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: kube-rbac-proxy-tls
          mountPath: /etc/tls/private
          readOnly: true
      volumes:
      - name: kube-rbac-proxy-tls
        secret:
          secretName: capc-controller-manager-metrics-tls
---
apiVersion: v1
kind: Service
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
  labels:
    control-plane: capc
spec:
  selector:
    control-plane: capc
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
  ipFamilyPolicy: PreferDualStack
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
spec:
  secretName: capc-controller-manager-metrics-tls
  dnsNames:
  - capc-controller-manager-metrics.capc-system.svc
  - capc-controller-manager-metrics.capc-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capc-controller-manager-metrics
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc.capc-system-auth-proxy
rules:
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc.capc-system-auth-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc.capc-system-auth-proxy
subjects:
- kind: ServiceAccount
  name: capc
  namespace: capc-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc.capc-system-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capc-controller-manager-scraper
  namespace: capc-system
---
apiVersion: v1
kind: Secret
metadata:
  name: capc-controller-manager-scraper
  namespace: capc-system
  annotations:
    kubernetes.io/service-account.name: capc-controller-manager-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc.capc-system-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc.capc-system-metrics-reader
subjects:
- kind: ServiceAccount
  name: capc-controller-manager-scraper
  namespace: capc-system
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
  labels:
    control-plane: capc
spec:
  selector:
    matchLabels:
      control-plane: capc
  endpoints:
  - port: https
    scheme: https
    authorization:
      type: Bearer
      credentials:
        name: capc-controller-manager-scraper
        key: token
    tlsConfig:
      ca:
        secret:
          name: capc-controller-manager-metrics-tls
          key: ca.crt
      serverName: capc-controller-manager-metrics.capc-system.svc
