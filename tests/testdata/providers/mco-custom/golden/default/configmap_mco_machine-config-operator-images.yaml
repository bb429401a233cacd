# render golden file: configmap_mco_machine-config-operator-images.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: machine-config-operator-images
  namespace: mco
data:
  images.json: |
    {
      "releaseVersion": "4.21.0",
      "machineConfigOperator": "mirror.example.com/okd/origin-machine-config-operator:4.21",
      "infraImage": "mirror.example.com/okd/origin-pod:4.21",
      "keepalivedImage": "mirror.example.com/okd/origin-keepalived-ipfailover:4.21",
      "corednsImage": "mirror.example.com/okd/origin-coredns:4.21",
      "haproxyImage": "mirror.example.com/okd/origin-haproxy-router:4.21",
      "baremetalRuntimeCfgImage": "mirror.example.com/okd/origin-baremetal-runtimecfg:4.21",
      "oauthProxy": "mirror.example.com/okd/origin-oauth-proxy:4.21",
      "kubeRbacProxy": "mirror.example.com/okd/origin-kube-rbac-proxy:4.21",
      "dockerRegistryImage": "mirror.example.com/okd/origin-docker-registry:4.21"
    }
