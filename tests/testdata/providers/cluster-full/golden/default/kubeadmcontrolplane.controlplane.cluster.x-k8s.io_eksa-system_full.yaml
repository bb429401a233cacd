# render golden file: kubeadmcontrolplane.controlplane.cluster.x-k8s.io_eksa-system_full.yaml
# of the target default of pytest
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: full
  namespace: eksa-system
spec:
  replicas: 3
  version: v1.30.1-eks-1-30-1
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 0
  machineTemplate:
    metadata:
      labels:
        node-role.kubernetes.io/control-plane: ""
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: full-control-plane-cd1e1bab
  kubeadmConfigSpec:
    clusterConfiguration:
      featureGates:
        EtcdLearnerMode: false
      imageRepository: example.com/kubernetes
      etcd:
        external:
          endpoints:
          - https://placeholder:2379
          caFile: /etc/kubernetes/pki/etcd/ca.crt
          certFile: /etc/kubernetes/pki/apiserver-etcd-client.crt
          keyFile: /etc/kubernetes/pki/apiserver-etcd-client.key
      dns:
        imageRepository: example.com/coredns
        imageTag: v1.11.1-eks-1-30-1
      apiServer:
        certSANs:
        - api.example.com
        extraArgs:
        - name: cloud-provider
          value: external
        - name: audit-policy-file
          value: /etc/kubernetes/audit-policy.yaml
        - name: audit-log-path
          value: /var/log/kubernetes/api-audit.log
        - name: audit-log-maxage
          value: "7"
        - name: audit-log-maxbackup
          value: "10"
        - name: audit-log-maxsize
          value: "512"
        - name: profiling
          value: "false"
        - name: service-account-issuer
          value: https://issuer.example.com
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
        - name: node-cidr-mask-size
          value: "26"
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
        - name: resolv-conf
          value: /etc/other-resolv.conf
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - name: node-labels
          value: zone=ds.meta_data.failuredomain
        taints:
        - key: dedicated
          effect: NoSchedule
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
        - name: resolv-conf
          value: /etc/other-resolv.conf
        - name: tls-cipher-suites
          value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
        - name: node-labels
          value: zone=ds.meta_data.failuredomain
        taints:
        - key: dedicated
          effect: NoSchedule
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
      content: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}"
    - path: /etc/systemd/system/containerd.service.d/http-proxy.conf
      owner: root:root
      content: |
        [Service]
        Environment="HTTP_PROXY=http://user:<masked>@proxy.example.com:3128"
        Environment="HTTPS_PROXY=http://proxy.example.com:3128"
        Environment="NO_PROXY=192.168.0.0/16,10.96.0.0/12,.example.com,localhost,127.0.0.1,.svc,cloudstack.example.com,192.0.2.1:443"
    - path: /etc/containerd/certs.d/mirror.example.com:5000/ca.crt
      owner: root:root
      content: |
        -----BEGIN CERTIFICATE-----
        AAAA
        -----END CERTIFICATE-----
    - path: /etc/containerd/config_append.toml
      owner: root:root
      content: |
        [plugins."io.containerd.grpc.v1.cri".registry]
          config_path = "/etc/containerd/certs.d"
    - path: /etc/containerd/certs.d/mirror.example.com:5000/hosts.toml
      owner: root:root
      content: |
        server = "https://mirror.example.com:5000"

        [host."https://mirror.example.com:5000/v2"]
          capabilities = ["pull", "resolve"]
          override_path = true
          ca = "/etc/containerd/certs.d/mirror.example.com:5000/ca.crt"
    - path: /etc/containerd/certs.d/public.ecr.aws/hosts.toml
      owner: root:root
      content: |
        server = "https://public.ecr.aws"

        [host."https://mirror.example.com:5000/v2/eks"]
          capabilities = ["pull", "resolve"]
          override_path = true
          ca = "/etc/containerd/certs.d/mirror.example.com:5000/ca.crt"
    preKubeadmCommands:
    - swapoff -a
    - cat /etc/containerd/config_append.toml >>/etc/containerd/config.toml
    - systemctl daemon-reload
    - systemctl restart containerd
    - hostname "{{ ds.meta_data.hostname }}"
    - printf '%s\n' '::1 ipv6-localhost ipv6-loopback' '127.0.0.1 localhost' "127.0.0.1 {{ ds.meta_data.hostname }}" >/etc/hosts
    - echo "{{ ds.meta_data.hostname }}" >/etc/hostname
    - "if test -f /run/kubeadm/kubeadm.yaml; then sed -i '/ path: /s,/admin.conf,/super-admin.conf,' /etc/kubernetes/manifests/kube-vip.yaml; fi"
    users:
    - name: capc
      sshAuthorizedKeys:
      - ssh-ed25519 AAAA
      sudo: ALL=(ALL) NOPASSWD:ALL
