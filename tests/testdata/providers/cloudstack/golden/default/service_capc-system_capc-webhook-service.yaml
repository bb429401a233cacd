# render golden file: service_capc-system_capc-webhook-service.yaml
apiVersion: v1
kind: Service
metadata:
  name: capc-webhook-service
  namespace: capc-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
spec:
  selector:
    cluster.x-k8s.io/provider: infrastructure-cloudstack
    control-plane: capc-controller-manager
  ports:
  - port: 443
    targetPort: webhook-server
