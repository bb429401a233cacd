# render golden file: service_capc-system_capc-controller-manager-metrics.yaml
# of the target default of pytest
apiVersion: v1
kind: Service
metadata:
  name: capc-controller-manager-metrics
  namespace: capc-system
  labels:
    control-plane: capc
spec:
  selector:
    control-plane: capc
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
  ipFamilyPolicy: PreferDualStack
