# render golden file: kubeadmcontrolplane.controlplane.cluster.x-k8s.io_eksa-system_small.yaml
# of the target default of pytest
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: small
  namespace: eksa-system
spec:
  replicas: 1
  version: v1.30.1-eks-1-30-1
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 1
  machineTemplate:
    metadata:
      labels:
        node-role.kubernetes.io/control-plane: ""
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: small-control-plane-2fd5a4bc
  kubeadmConfigSpec:
    clusterConfiguration:
      featureGates:
        EtcdLearnerMode: false
      imageRepository: example.com/kubernetes
      etcd:
        local:
          imageRepository: example.com/etcd-io
          imageTag: v3.5.10-eks-1-30-1
          extraArgs:
          - name: cipher-suites
            value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
      dns:
        imageRepository: example.com/coredns
        imageTag: v1.11.1-eks-1-30-1
      apiServer:
        extraArgs:
        - name: cloud-provider
          value: external
        - name: audit-policy-file
          value: /etc/kubernetes/audit-policy.yaml
        - name: audit-log-path
          value: /var/log/kubernetes/api-audit.log
        - name: audit-log-maxage
          value: "30"
        - name: audit-log-maxbackup
          value: "10"
        - name: audit-log-maxsize
          value: "512"
        - name: profiling
          value: "false"
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        extraVolumes:
        - name: audit-policy
          hostPath: /etc/kubernetes/audit-policy.yaml
          mountPath: /etc/kubernetes/audit-policy.yaml
          pathType: File
          readOnly: true
        - name: audit-log-dir
          hostPath: /var/log/kubernetes
          mountPath: /var/log/kubernetes
          pathType: DirectoryOrCreate
          readOnly: false
      controllerManager:
        extraArgs:
        - name: cloud-provider
          value: external
        - name: profiling
          value: "false"
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
      scheduler:
        extraArgs:
        - name: profiling
          value: "false"
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.hostname }}"
        criSocket: /var/run/containerd/containerd.sock
        kubeletExtraArgs:
        - name: provider-id
          value: cloudstack:///'{{ ds.meta_data.instance_id }}'
        - name: read-only-port
          value: "0"
        - name: anonymous-auth
          value: "false"
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.hostname }}"
        criSocket: /var/run/containerd/containerd.sock
        kubeletExtraArgs:
        - name: provider-id
          value: cloudstack:///'{{ ds.meta_data.instance_id }}'
        - name: read-only-port
          value: "0"
        - name: anonymous-auth
          value: "false"
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    format: cloud-config
    files:
    - path: /etc/kubernetes/manifests/kube-vip.yaml
      owner: root:root
      content: |
        apiVersion: v1
        kind: Pod
        metadata:
          name: kube-vip
          namespace: kube-system
        spec:
          hostNetwork: true
          containers:
          - name: kube-vip
            image: example.com/kube-vip/kube-vip:v1.0.4
            imagePullPolicy: IfNotPresent
            args:
            - manager
            env:
            - name: address
              value: "192.0.2.1"
            - name: port
              value: "6443"
            - name: vip_cidr
              value: "32"
            - name: vip_arp
              value: "true"
            - name: vip_ddns
              value: "false"
            - name: cp_enable
              value: "true"
            - name: cp_namespace
              value: kube-system
            - name: vip_leaderelection
              value: "true"
            - name: vip_leaseduration
              value: "15"
            - name: vip_renewdeadline
              value: "10"
            - name: vip_retryperiod
              value: "2"
            securityContext:
              capabilities:
                add:
                - NET_ADMIN
                - NET_RAW
            volumeMounts:
            - name: kubeconfig
              mountPath: /etc/kubernetes/admin.conf
          volumes:
          - name: kubeconfig
            hostPath:
              path: /etc/kubernetes/admin.conf
    - path: /etc/kubernetes/audit-policy.yaml
      owner: root:root
      content: |
        # The first rule that matches a request sets how much of it is logged.
        apiVersion: audit.k8s.io/v1
        kind: Policy
        omitStages: [RequestReceived]
        rules:
          # A change to who may log in is kept in full.
          - level: RequestResponse
            verbs: [update, patch, delete]
            namespaces: [kube-system]
            resources: [{resources: [configmaps], resourceNames: [aws-auth]}]

          # The cluster's own polling would drown all else.
          - level: None
            nonResourceURLs: ["/healthz*", /version, "/swagger*"]
          - level: None
            resources: [{resources: [events]}]
          - level: None
            users: ["system:kube-proxy"]
            verbs: [watch]
            resources: [{resources: [endpoints, services, services/status]}]
          - level: None
            userGroups: ["system:nodes"]
            verbs: [get]
            resources: [{resources: [nodes, nodes/status]}]
          - level: None
            users: ["system:kube-controller-manager", "system:kube-scheduler", "system:serviceaccount:kube-system:endpoint-controller"]
            verbs: [get, update]
            namespaces: [kube-system]
            resources: [{resources: [endpoints]}]
          - level: None
            users: ["system:apiserver"]
            verbs: [get]
            resources: [{resources: [namespaces, namespaces/status, namespaces/finalize]}]
          - level: None
            users: ["system:kube-controller-manager"]
            verbs: [get, list]
            resources: [{group: metrics.k8s.io}]

          # Bodies that hold credentials never reach the log.
          - level: Metadata
            resources:
              - {resources: [secrets, configmaps]}
              - {group: authentication.k8s.io, resources: [tokenreviews]}
          - level: Request
            resources: [{resources: [serviceaccounts/token]}]

          # Frequent writes whose answers are large and say nothing new.
          - level: Request
            verbs: [update, patch]
            resources: [{resources: [nodes/status, pods/status]}]
          - level: Request
            users: ["system:serviceaccount:kube-system:namespace-controller"]
            verbs: [deletecollection]

          # Kubernetes' own APIs: reads without their answers, writes in full.
          - level: Request
            verbs: [get, list, watch]
            resources: &built-in
              - group: ""
              - group: admissionregistration.k8s.io
              - group: apiextensions.k8s.io
              - group: apiregistration.k8s.io
              - group: apps
              - group: authentication.k8s.io
              - group: authorization.k8s.io
              - group: autoscaling
              - group: batch
              - group: certificates.k8s.io
              - group: metrics.k8s.io
              - group: networking.k8s.io
              - group: policy
              - group: rbac.authorization.k8s.io
              - group: scheduling.k8s.io
              - group: storage.k8s.io
          - level: RequestResponse
            resources: *built-in

          - level: Metadata
    preKubeadmCommands:
    - swapoff -a
    - hostname "{{ ds.meta_data.hostname }}"
    - printf '%s\n' '::1 ipv6-localhost ipv6-loopback' '127.0.0.1 localhost' "127.0.0.1 {{ ds.meta_data.hostname }}" >/etc/hosts
    - echo "{{ ds.meta_data.hostname }}" >/etc/hostname
    - "if test -f /run/kubeadm/kubeadm.yaml; then sed -i '/ path: /s,/admin.conf,/super-admin.conf,' /etc/kubernetes/manifests/kube-vip.yaml; fi"
