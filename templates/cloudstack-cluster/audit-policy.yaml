# The first rule that matches a request sets how much of it is logged.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # A change to who may log in is kept in full.
  - level: RequestResponse
    verbs: [update, patch, delete]
    namespaces: [kube-system]
    resources: [{resources: [configmaps], resourceNames: [aws-auth]}]

  # The cluster's own polling would drown all else.
  - level: None
    nonResourceURLs: ["/healthz*", /version, "/swagger*"]
  - level: None
    resources: [{resources: [events]}]
  - level: None
    users: ["system:kube-proxy"]
    verbs: [watch]
    resources: [{resources: [endpoints, services, services/status]}]
  - level: None
    userGroups: ["system:nodes"]
    verbs: [get]
    resources: [{resources: [nodes, nodes/status]}]
  - level: None
    users: ["system:kube-controller-manager", "system:kube-scheduler", "system:serviceaccount:kube-system:endpoint-controller"]
    verbs: [get, update]
    namespaces: [kube-system]
    resources: [{resources: [endpoints]}]
  - level: None
    users: ["system:apiserver"]
    verbs: [get]
    resources: [{resources: [namespaces, namespaces/status, namespaces/finalize]}]
  - level: None
    users: ["system:kube-controller-manager"]
    verbs: [get, list]
    resources: [{group: metrics.k8s.io}]

  # Bodies that hold credentials never reach the log.
  - level: Metadata
    resources:
      - {resources: [secrets, configmaps]}
      - {group: authentication.k8s.io, resources: [tokenreviews]}
  - level: Request
    resources: [{resources: [serviceaccounts/token]}]

  # Frequent writes whose answers are large and say nothing new.
  - level: Request
    verbs: [update, patch]
    resources: [{resources: [nodes/status, pods/status]}]
  - level: Request
    users: ["system:serviceaccount:kube-system:namespace-controller"]
    verbs: [deletecollection]

  # Kubernetes' own APIs: reads without their answers, writes in full.
  - level: Request
    verbs: [get, list, watch]
    resources: &built-in
      - group: ""
      - group: admissionregistration.k8s.io
      - group: apiextensions.k8s.io
      - group: apiregistration.k8s.io
      - group: apps
      - group: authentication.k8s.io
      - group: authorization.k8s.io
      - group: autoscaling
      - group: batch
      - group: certificates.k8s.io
      - group: metrics.k8s.io
      - group: networking.k8s.io
      - group: policy
      - group: rbac.authorization.k8s.io
      - group: scheduling.k8s.io
      - group: storage.k8s.io
  - level: RequestResponse
    resources: *built-in

  - level: Metadata
