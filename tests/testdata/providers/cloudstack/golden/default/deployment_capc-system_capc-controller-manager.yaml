# render golden file: deployment_capc-system_capc-controller-manager.yaml
# of the target default of pytest
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capc-controller-manager
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
    control-plane: capc-controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-cloudstack
      control-plane: capc-controller-manager
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-cloudstack
        control-plane: capc-controller-manager
      annotations:
        kubectl.kubernetes.io/default-container: manager
    spec:
      serviceAccountName: capc-controller-manager
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - key: node-role.kubernetes.io/control-plane
        effect: NoSchedule
      containers:
      - name: manager
        image: gcr.io/k8s-staging-capi-cloudstack/capi-cloudstack-controller:v0.6.1
        command:
        - /manager
        args:
        - --leader-elect
        - --diagnostics-address=127.0.0.1:8080
        - --insecure-diagnostics=true
        ports:
        - name: webhook-server
          containerPort: 9443
        - name: healthz
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: healthz
          initialDelaySeconds: 15
        readinessProbe:
          httpGet:
            path: /readyz
            port: healthz
        resources:
          requests:
            cpu: 100m
            memory: 50Mi
          limits:
            memory: 200Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          runAsUser: 65532
        volumeMounts:
        - name: cert
          mountPath: /tmp/k8s-webhook-server/serving-certs
          readOnly: true
      - name: kube-rbac-proxy
        image: quay.io/brancz/kube-rbac-proxy:v0.22.0
        args:
        - --secure-listen-address=:8443
        - --upstream=http://127.0.0.1:8080/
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
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: cert
        secret:
          secretName: webhook-server-cert
