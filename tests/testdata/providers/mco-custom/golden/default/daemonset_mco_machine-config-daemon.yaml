# render golden file: daemonset_mco_machine-config-daemon.yaml
# of the target default of pytest
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: machine-config-daemon
  namespace: mco
  labels:
    k8s-app: machine-config-daemon
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  selector:
    matchLabels:
      k8s-app: machine-config-daemon
  template:
    metadata:
      labels:
        k8s-app: machine-config-daemon
      annotations:
        openshift.io/required-scc: privileged
        target.workload.openshift.io/management: "{\"effect\": \"PreferredDuringScheduling\"}"
        kubectl.kubernetes.io/default-container: machine-config-daemon
    spec:
      serviceAccountName: machine-config-daemon
      hostNetwork: true
      hostPID: true
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 600
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      containers:
      - name: machine-config-daemon
        image: mirror.example.com/okd/origin-machine-config-operator:4.21
        command:
        - /usr/bin/machine-config-daemon
        args:
        - start
        - --payload-version=4.21.0
        - --v=4
        - --tls-min-version=VersionTLS12
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - --metrics-url=127.0.0.1:8797
        resources:
          requests:
            cpu: 20m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: HTTPS_PROXY
          value: http://proxy.example.com:3128
        - name: NO_PROXY
          value: .svc,10.0.0.0/8
        securityContext:
          privileged: true
          readOnlyRootFilesystem: false
        volumeMounts:
        - name: rootfs
          mountPath: /rootfs
          mountPropagation: HostToContainer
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
      - name: rootfs
        hostPath:
          path: /
      - name: kube-rbac-proxy-tls
        secret:
          secretName: proxy-tls
      - name: kube-rbac-proxy-config
        configMap:
          name: machine-config-daemon-kube-rbac-proxy
