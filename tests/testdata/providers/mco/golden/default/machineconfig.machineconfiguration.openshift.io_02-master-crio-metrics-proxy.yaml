# render golden file: machineconfig.machineconfiguration.openshift.io_02-master-crio-metrics-proxy.yaml
# of the target default of pytest
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 02-master-crio-metrics-proxy
  labels:
    machineconfiguration.openshift.io/role: master
  annotations:
    manifest-render/waive: proxy-bypass
spec:
  config:
    ignition:
      version: "3.5.0"
    storage:
      files:
      - path: /etc/kubernetes/manifests/criometricsproxy.yaml
        mode: 420
        overwrite: true
        contents:
          source: data:,apiVersion%3A%20v1%0Akind%3A%20Pod%0Ametadata%3A%0A%20%20name%3A%20kube-rbac-proxy-crio%0A%20%20namespace%3A%20openshift-machine-config-operator%0A%20%20labels%3A%0A%20%20%20%20k8s-app%3A%20kube-rbac-proxy-crio%0A%20%20annotations%3A%0A%20%20%20%20openshift.io%2Frequired-scc%3A%20privileged%0A%20%20%20%20target.workload.openshift.io%2Fmanagement%3A%20%22%7B%5C%22effect%5C%22%3A%20%5C%22PreferredDuringScheduling%5C%22%7D%22%0Aspec%3A%0A%20%20hostNetwork%3A%20true%0A%20%20priorityClassName%3A%20system-cluster-critical%0A%20%20initContainers%3A%0A%20%20-%20name%3A%20setup%0A%20%20%20%20image%3A%20quay.io%2Fopenshift%2Forigin-kube-rbac-proxy%3A4.21%0A%20%20%20%20command%3A%0A%20%20%20%20-%20%2Fbin%2Fbash%0A%20%20%20%20-%20-c%0A%20%20%20%20-%20timeout%2060%20bash%20-c%20%27until%20test%20-e%20%22%240%22%3B%20do%20sleep%201%3B%20done%27%20%22%240%22%0A%20%20%20%20-%20%2Fvar%2Flib%2Fkubelet%2Fpki%2Fkubelet-server-current.pem%0A%20%20%20%20securityContext%3A%0A%20%20%20%20%20%20privileged%3A%20true%0A%20%20%20%20resources%3A%0A%20%20%20%20%20%20requests%3A%0A%20%20%20%20%20%20%20%20cpu%3A%205m%0A%20%20%20%20%20%20%20%20memory%3A%2050Mi%0A%20%20%20%20terminationMessagePolicy%3A%20FallbackToLogsOnError%0A%20%20%20%20volumeMounts%3A%0A%20%20%20%20-%20name%3A%20etc-kube%0A%20%20%20%20%20%20mountPath%3A%20%2Fetc%2Fkubernetes%0A%20%20%20%20%20%20mountPropagation%3A%20HostToContainer%0A%20%20%20%20%20%20readOnly%3A%20true%0A%20%20%20%20-%20name%3A%20var-lib-kubelet%0A%20%20%20%20%20%20mountPath%3A%20%2Fvar%2Flib%2Fkubelet%0A%20%20%20%20%20%20mountPropagation%3A%20HostToContainer%0A%20%20%20%20%20%20readOnly%3A%20true%0A%20%20containers%3A%0A%20%20-%20name%3A%20kube-rbac-proxy-crio%0A%20%20%20%20image%3A%20quay.io%2Fopenshift%2Forigin-kube-rbac-proxy%3A4.21%0A%20%20%20%20args%3A%0A%20%20%20%20-%20--secure-listen-address%3D%3A9637%0A%20%20%20%20-%20--upstream%3Dhttp%3A%2F%2F127.0.0.1%3A9537%2F%0A%20%20%20%20-%20--allow-paths%3D%2Fmetrics%0A%20%20%20%20-%20--config-file%3D%2Fetc%2Fkubernetes%2Fcrio-metrics-proxy.cfg%0A%20%20%20%20-%20--client-ca-file%3D%2Fetc%2Fkubernetes%2Fkubelet-ca.crt%0A%20%20%20%20-%20--kubeconfig%3D%2Fvar%2Flib%2Fkubelet%2Fkubeconfig%0A%20%20%20%20-%20--tls-cert-file%3D%2Fvar%2Flib%2Fkubelet%2Fpki%2Fkubelet-server-current.pem%0A%20%20%20%20-%20--tls-private-key-file%3D%2Fvar%2Flib%2Fkubelet%2Fpki%2Fkubelet-server-current.pem%0A%20%20%20%20-%20--tls-min-version%3DVersionTLS12%0A%20%20%20%20-%20--tls-cipher-suites%3DTLS_AES_128_GCM_SHA256%2CTLS_AES_256_GCM_SHA384%2CTLS_CHACHA20_POLY1305_SHA256%2CTLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256%2CTLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256%2CTLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384%2CTLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384%2CTLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256%2CTLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256%0A%20%20%20%20ports%3A%0A%20%20%20%20-%20name%3A%20metrics%0A%20%20%20%20%20%20containerPort%3A%209637%0A%20%20%20%20%20%20protocol%3A%20TCP%0A%20%20%20%20resources%3A%0A%20%20%20%20%20%20requests%3A%0A%20%20%20%20%20%20%20%20cpu%3A%2020m%0A%20%20%20%20%20%20%20%20memory%3A%2050Mi%0A%20%20%20%20securityContext%3A%0A%20%20%20%20%20%20privileged%3A%20true%0A%20%20%20%20terminationMessagePolicy%3A%20FallbackToLogsOnError%0A%20%20%20%20volumeMounts%3A%0A%20%20%20%20-%20name%3A%20etc-kube%0A%20%20%20%20%20%20mountPath%3A%20%2Fetc%2Fkubernetes%0A%20%20%20%20%20%20mountPropagation%3A%20HostToContainer%0A%20%20%20%20%20%20readOnly%3A%20true%0A%20%20%20%20-%20name%3A%20var-lib-kubelet%0A%20%20%20%20%20%20mountPath%3A%20%2Fvar%2Flib%2Fkubelet%0A%20%20%20%20%20%20mountPropagation%3A%20HostToContainer%0A%20%20%20%20%20%20readOnly%3A%20true%0A%20%20volumes%3A%0A%20%20-%20name%3A%20etc-kube%0A%20%20%20%20hostPath%3A%0A%20%20%20%20%20%20path%3A%20%2Fetc%2Fkubernetes%0A%20%20-%20name%3A%20var-lib-kubelet%0A%20%20%20%20hostPath%3A%0A%20%20%20%20%20%20path%3A%20%2Fvar%2Flib%2Fkubelet%0A
      - path: /etc/kubernetes/crio-metrics-proxy.cfg
        mode: 420
        overwrite: true
        contents:
          source: data:,authorization%3A%0A%20%20static%3A%0A%20%20-%20user%3A%0A%20%20%20%20%20%20name%3A%20system%3Aserviceaccount%3Aopenshift-monitoring%3Aprometheus-k8s%0A%20%20%20%20verb%3A%20get%0A%20%20%20%20path%3A%20%2Fmetrics%0A%20%20%20%20resourceRequest%3A%20false%0A
