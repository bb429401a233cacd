apiVersion: v1
kind: Pod
metadata: {name: old}
spec:
  containers:
  - {name: a, command: [sleep], image: "gcr.io/kubebuilder/kube-rbac-proxy:v0.8.0"}  # error: proxy-image-retired
  - {name: b, command: [sleep], image: "mirror.example.com/kubebuilder/kube-rbac-proxy:v0.8.0"}
