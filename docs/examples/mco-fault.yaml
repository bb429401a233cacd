# A reduction of a change that broke OpenShift's Machine Config Operator. An API server accepts all of it.
apiVersion: v1
kind: Pod
metadata: {name: kube-rbac-proxy-crio, namespace: mco}
spec:
  hostNetwork: true
  containers:
    - name: crio-metrics
      image: example.com/proxy:1
      ports: [{containerPort: 9637}]
---
apiVersion: v1
kind: Service
metadata:
  name: machine-config-daemon
  namespace: mco
  annotations: {service.beta.openshift.io/serving-cert-secret-name: proxy-tls}
spec:
  ports: [{port: 9001}]
---
# The Service that was added for port 9637.
apiVersion: v1
kind: Service
metadata:
  name: kube-rbac-proxy
  namespace: mco
  annotations: {service.beta.openshift.io/serving-cert-secret-name: proxy-tls}
spec:
  selector: {k8s-app: kube-rbac-proxy}
  ports: [{port: 9637}]
