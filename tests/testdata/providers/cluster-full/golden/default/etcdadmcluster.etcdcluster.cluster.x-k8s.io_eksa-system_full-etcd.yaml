# render golden file: etcdadmcluster.etcdcluster.cluster.x-k8s.io_eksa-system_full-etcd.yaml
# of the target default of pytest
apiVersion: etcdcluster.cluster.x-k8s.io/v1beta1
kind: EtcdadmCluster
metadata:
  name: full-etcd
  namespace: eksa-system
spec:
  replicas: 3
  infrastructureTemplate:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackMachineTemplate
    name: full-etcd-8c754516
  etcdadmConfigSpec:
    format: cloud-config
    cloudInitConfig:
      version: "3.5.10"
      installDir: /usr/bin
      etcdReleaseURL: https://example.com/etcd-amd64.tar.gz
    etcdadmBuiltin: false
    etcdadmInstallCommands:
    - echo etcdadm is already in the image
    preEtcdadmCommands:
    - swapoff -a
    - hostname "{{ ds.meta_data.hostname }}"
    - printf '%s\n' '::1 ipv6-localhost ipv6-loopback' '127.0.0.1 localhost' "127.0.0.1 {{ ds.meta_data.hostname }}" >/etc/hosts
    - echo "{{ ds.meta_data.hostname }}" >/etc/hostname
    - echo type=83 | sfdisk /dev/vdb && mkfs -t ext4 /dev/vdb1 && mkdir -p /data && printf '%s defaults 0 2\n' '/dev/vdb1 /data ext4' >>/etc/fstab && mount /data
    - test -L /var/log || { test ! -e /var/log || mv /var/log "$(mktemp -u /var/log-XXXXXXXXXX)"; mkdir -p /data/log && ln -s /data/log /var/log; }
    cipherSuites: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    proxy:
      httpProxy: http://user:<masked>@proxy.example.com:3128
      httpsProxy: http://proxy.example.com:3128
      noProxy:
      - 192.168.0.0/16
      - 10.96.0.0/12
      - .example.com
      - localhost
      - "127.0.0.1"
      - .svc
      - cloudstack.example.com
      - "192.0.2.1:443"
    registryMirror:
      endpoint: mirror.example.com:5000/v2/eks
      caCert: |
        -----BEGIN CERTIFICATE-----
        AAAA
        -----END CERTIFICATE-----
