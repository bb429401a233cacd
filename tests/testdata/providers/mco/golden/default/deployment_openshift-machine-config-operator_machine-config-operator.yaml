# render golden file: deployment_openshift-machine-config-operator_machine-config-operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: machine-config-operator
  namespace: openshift-machine-config-operator
  labels:
    k8s-app: machine-config-operator
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      k8s-app: machine-config-operator
  template:
    metadata:
      labels:
        k8s-app: machine-config-operator
      annotations:
        openshift.io/required-scc: anyuid
        target.workload.openshift.io/management: "{\"effect\": \"PreferredDuringScheduling\"}"
    spec:
      serviceAccountName: machine-config-operator
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
      priorityClassName: system-cluster-critical
      nodeSelector:
        node-role.kubernetes.io/master: ""
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
        effect: NoSchedule
      - key: node.kubernetes.io/unreachable
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 120
      - key: node.kubernetes.io/not-ready
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 120
      containers:
      - name: machine-config-operator
        image: quay.io/openshift/origin-machine-config-operator:4.21
        args:
        - start
        - --payload-version=4.21.0
        - --images-json=/etc/mco/images/images.json
        - --operator-image=quay.io/openshift/origin-machine-config-operator:4.21
        resources:
          requests:
            cpu: 20m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        env:
        - name: RELEASE_VERSION
          value: "4.21.0"
        volumeMounts:
        - name: images
          mountPath: /etc/mco/images
      volumes:
      - name: images
        configMap:
          name: machine-config-operator-images
