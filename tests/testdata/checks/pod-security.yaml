apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: Namespace
metadata: {name: warned, labels: {pod-security.kubernetes.io/warn: restricted}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: refused, namespace: strict}
spec:
  template:
    spec:
      restartPolicy: Never
      hostPID: true  # error: pod-security `spec.hostPID` (true) is not allowed
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - {name: a, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
      - {name: b, image: b, securityContext: {capabilities: {drop: [ALL]}}}  # error: pod-security lacks `allowPrivilegeEscalation: false`
---
apiVersion: v1
kind: Pod
metadata: {name: admitted, namespace: warned}
spec: {hostPID: true, containers: [{name: a, image: a}]}

---
apiVersion: v1
kind: Namespace
metadata: {name: misspelt, labels: {pod-security.kubernetes.io/enforce: Restricted}}  # error: pod-security not a level
