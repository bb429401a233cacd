# render golden file: service_openshift-machine-config-operator_machine-config-server.yaml
apiVersion: v1
kind: Service
metadata:
  name: machine-config-server
  namespace: openshift-machine-config-operator
  labels:
    k8s-app: machine-config-server
spec:
  type: ClusterIP
  selector:
    k8s-app: machine-config-server
  ports:
  - name: https
    port: 22623
    targetPort: 22623
    protocol: TCP
  - name: http
    port: 22624
    targetPort: 22624
    protocol: TCP
