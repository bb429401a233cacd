apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
  - {name: a, args: ['--metrics-bind-address="127.0.0.1:8080"']}  # error: address-invalid quote marks
  - {name: b, command: [sh, -c, 'exec shop --metrics-bind-address="127.0.0.1:8081"']}
