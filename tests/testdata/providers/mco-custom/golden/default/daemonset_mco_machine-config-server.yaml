# render golden file: daemonset_mco_machine-config-server.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: machine-config-server
  namespace: mco
  labels:
    k8s-app: machine-config-server
spec:
  selector:
    matchLabels:
      k8s-app: machine-config-server
  template:
    metadata:
      labels:
        k8s-app: machine-config-server
      annotations:
        openshift.io/required-scc: hostnetwork
        target.workload.openshift.io/management: "{\"effect\": \"PreferredDuringScheduling\"}"
    spec:
      serviceAccountName: machine-config-server
      hostNetwork: true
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
      - key: node-role.kubernetes.io/etcd
        operator: Exists
        effect: NoSchedule
      containers:
      - name: machine-config-server
        image: mirror.example.com/okd/origin-machine-config-operator:4.21
        command:
        - /usr/bin/machine-config-server
        args:
        - start
        - --payload-version=4.21.0
        - --apiserver-url=https://api-int.test.example.com:6443
        - --v=4
        - --tls-min-version=VersionTLS12
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        resources:
          requests:
            cpu: 20m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
        - name: https
          containerPort: 22623
          protocol: TCP
        - name: http
          containerPort: 22624
          protocol: TCP
        volumeMounts:
        - name: certs
          mountPath: /etc/ssl/mcs
        - name: node-bootstrap-token
          mountPath: /etc/mcs/bootstrap-token
      volumes:
      - name: certs
        secret:
          secretName: machine-config-server-tls
      - name: node-bootstrap-token
        secret:
          secretName: node-bootstrapper-token
