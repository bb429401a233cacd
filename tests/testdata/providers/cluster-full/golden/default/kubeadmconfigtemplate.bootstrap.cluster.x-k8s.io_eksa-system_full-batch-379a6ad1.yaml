# render golden file: kubeadmconfigtemplate.bootstrap.cluster.x-k8s.io_eksa-system_full-batch-379a6ad1.yaml
# of the target default of pytest
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: full-batch-379a6ad1
  namespace: eksa-system
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.hostname }}"
          criSocket: /var/run/containerd/containerd.sock
          kubeletExtraArgs:
          - name: provider-id
            value: cloudstack:///'{{ ds.meta_data.instance_id }}'
          taints:
          - key: batch
            effect: NoExecute
            value: "yes"
        patches:
          directory: /etc/kubernetes/patches
      format: cloud-config
      files:
      - path: /etc/kubernetes/patches/kubeletconfiguration0+strategic.yaml
        owner: root:root
        permissions: "0644"
        content: |
          resolvConf: /etc/other-resolv.conf
          tlsCipherSuites:
          - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
          maxPods: 20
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
      - test -L /var/log || { test ! -e /var/log || mv /var/log "$(mktemp -u /var/log-XXXXXXXXXX)"; mkdir -p /data/log && ln -s /data/log /var/log; }
      diskSetup:
        partitions:
        - device: /dev/vdb
          layout: true
          overwrite: false
          tableType: gpt
        filesystems:
        - device: /dev/vdb1
          filesystem: ext4
          label: data
          overwrite: false
          extraOpts:
          - -E
          - lazy_itable_init=1,lazy_journal_init=1
      mounts:
      - - LABEL=data
        - /data
