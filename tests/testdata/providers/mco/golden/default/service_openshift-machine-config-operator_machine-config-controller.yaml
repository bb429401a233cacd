# render golden file: service_openshift-machine-config-operator_machine-config-controller.yaml
apiVersion: v1
kind: Service
metadata:
  name: machine-config-controller
  namespace: openshift-machine-config-operator
  labels:
    k8s-app: machine-config-controller
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: mcc-proxy-tls
spec:
  type: ClusterIP
  selector:
    k8s-app: machine-config-controller
  ports:
  - name: metrics
    port: 9001
    targetPort: 9001
    protocol: TCP
