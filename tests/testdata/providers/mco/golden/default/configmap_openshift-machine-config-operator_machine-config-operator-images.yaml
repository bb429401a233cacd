# render golden file: configmap_openshift-machine-config-operator_machine-config-operator-images.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: machine-config-operator-images
  namespace: openshift-machine-config-operator
data:
  images.json: |
    {
      "releaseVersion": "4.21.0",
      "machineConfigOperator": "quay.io/openshift/origin-machine-config-operator:4.21",
      "infraImage": "quay.io/openshift/origin-pod:4.21",
      "keepalivedImage": "quay.io/openshift/origin-keepalived-ipfailover:4.21",
      "corednsImage": "quay.io/openshift/origin-coredns:4.21",
      "haproxyImage": "quay.io/openshift/origin-haproxy-router:4.21",
      "baremetalRuntimeCfgImage": "quay.io/openshift/origin-baremetal-runtimecfg:4.21",
      "oauthProxy": "quay.io/openshift/origin-oauth-proxy:4.21",
      "kubeRbacProxy": "quay.io/openshift/origin-kube-rbac-proxy:4.21",
      "dockerRegistryImage": "quay.io/openshift/origin-docker-registry:4.21"
    }
