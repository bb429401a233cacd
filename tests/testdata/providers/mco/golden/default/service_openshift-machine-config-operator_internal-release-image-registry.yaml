# render golden file: service_openshift-machine-config-operator_internal-release-image-registry.yaml
apiVersion: v1
kind: Service
metadata:
  name: internal-release-image-registry
  namespace: openshift-machine-config-operator
  labels:
    k8s-app: internal-release-image-registry
    not-active-service: "true"
spec:
  type: ClusterIP
  ports:
  - name: https
    port: 22625
    targetPort: 22625
    protocol: TCP
