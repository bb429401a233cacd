# render golden file: service_capc-system_capc-controller-manager-metrics.yaml
# of the target default of pytest
apiVersion: v1
kind: Service
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
    control-plane: capc-controller-manager
spec:
  selector:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
    control-plane: capc-controller-manager
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
  ipFamilyPolicy: PreferDualStack
