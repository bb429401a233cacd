apiVersion: apps/v1
kind: Deployment
metadata: {name: capc-controller-manager, namespace: capc-system}
spec:
  replicas: ${REPLICAS:=1}
  selector: {matchLabels: {control-plane: capc}}
  template:
    metadata: {labels: {control-plane: capc}}
    spec:
      serviceAccountName: capc
      containers:
      - name: manager
        image: localhost:5000/capc:latest
        args:
        - --diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}
        - --concurrency=${CONCURRENCY:=10}
