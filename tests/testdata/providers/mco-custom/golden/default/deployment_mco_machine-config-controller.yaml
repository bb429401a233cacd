# render golden file: deployment_mco_machine-config-controller.yaml
# of the target default of pytest
apiVersion: apps/v1
kind: Deployment
metadata:
  name: machine-config-controller
  namespace: mco
  labels:
    k8s-app: machine-config-controller
spec:
  selector:
    matchLabels:
      k8s-app: machine-config-controller
  template:
    metadata:
      labels:
        k8s-app: machine-config-controller
      annotations:
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: "{\"effect\": \"PreferredDuringScheduling\"}"
        kubectl.kubernetes.io/default-container: machine-config-controller
    spec:
      serviceAccountName: machine-config-controller
      priorityClassName: system-cluster-critical
      nodeSelector:
        node-role.kubernetes.io/master: ""
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
        effect: NoSchedule
      - key: node.kubernetes.io/unreachable
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 120
      - key: node.kubernetes.io/not-ready
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 120
      containers:
      - name: machine-config-controller
        image: mirror.example.com/okd/origin-machine-config-operator:4.21
        command:
        - /usr/bin/machine-config-controller
        args:
        - start
        - --payload-version=4.21.0
        - --resourcelock-namespace=mco
        - --streams-cache=/var/cache/mcc
        - --v=4
        - --tls-min-version=VersionTLS12
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - --metrics-listen-address=127.0.0.1:8797
        resources:
          requests:
            cpu: 20m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        env:
        - name: HTTPS_PROXY
          value: http://proxy.example.com:3128
        - name: NO_PROXY
          value: .svc,10.0.0.0/8
        volumeMounts:
        - name: image-inspection-cache
          mountPath: /var/cache/mcc
      - name: kube-rbac-proxy
        image: mirror.example.com/okd/origin-kube-rbac-proxy:4.21
        args:
        - --secure-listen-address=:9001
        - --upstream=http://127.0.0.1:8797/
        - --tls-min-version=VersionTLS12
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - --tls-cert-file=/etc/tls/private/tls.crt
        - --tls-private-key-file=/etc/tls/private/tls.key
        - --config-file=/etc/kube-rbac-proxy/config-file.yaml
        ports:
        - name: metrics
          containerPort: 9001
          protocol: TCP
        resources:
          requests:
            cpu: 20m
            memory: 50Mi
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
        - name: kube-rbac-proxy-config
          mountPath: /etc/kube-rbac-proxy
          readOnly: true
      volumes:
      - name: image-inspection-cache
        emptyDir:
          sizeLimit: 128Mi
      - name: kube-rbac-proxy-tls
        secret:
          secretName: mcc-proxy-tls
      - name: kube-rbac-proxy-config
        configMap:
          name: machine-config-controller-kube-rbac-proxy
