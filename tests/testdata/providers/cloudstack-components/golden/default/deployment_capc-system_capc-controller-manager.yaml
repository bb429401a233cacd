# render golden file: deployment_capc-system_capc-controller-manager.yaml
# of the target default of pytest
apiVersion: apps/v1
kind: Deployment
metadata: {name: capc-controller-manager, namespace: capc-system}
spec:
  replicas: 1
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
        - --concurrency=5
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
