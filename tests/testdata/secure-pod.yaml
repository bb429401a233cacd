# It meets `restricted`, and sets each field that the standard looks at, so that one slip can break it.
apiVersion: v1
kind: Pod
metadata:
  name: secure
  annotations: {container.apparmor.security.beta.kubernetes.io/setup: runtime/default}
spec:
  hostNetwork: false
  hostPID: false
  hostIPC: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    seccompProfile: {type: RuntimeDefault}
    seLinuxOptions: {type: container_t, level: s0}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  volumes: [{name: scratch, emptyDir: {}}, {name: bare}]
  initContainers:
  - name: setup
    image: example.com/setup:1
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  containers:
  - name: app
    image: example.com/app:1
    ports: [{containerPort: 8080, hostPort: 0}]
    livenessProbe: {httpGet: {port: 8080, host: ""}}
    securityContext:
      privileged: false
      procMount: Default
      runAsNonRoot: true
      runAsUser: 1001
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
      appArmorProfile: {type: RuntimeDefault}
      seccompProfile: {type: Localhost, localhostProfile: app.json}
