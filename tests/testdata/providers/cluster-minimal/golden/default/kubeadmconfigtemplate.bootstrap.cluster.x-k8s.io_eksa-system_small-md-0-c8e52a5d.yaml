# render golden file: kubeadmconfigtemplate.bootstrap.cluster.x-k8s.io_eksa-system_small-md-0-c8e52a5d.yaml
# of the target default of pytest
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: small-md-0-c8e52a5d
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
          - name: read-only-port
            value: "0"
          - name: anonymous-auth
            value: "false"
          - name: tls-cipher-suites
            value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
      format: cloud-config
      preKubeadmCommands:
      - swapoff -a
      - hostname "{{ ds.meta_data.hostname }}"
      - printf '%s\n' '::1 ipv6-localhost ipv6-loopback' '127.0.0.1 localhost' "127.0.0.1 {{ ds.meta_data.hostname }}" >/etc/hosts
      - echo "{{ ds.meta_data.hostname }}" >/etc/hostname
