"""Updates that the API server refuses, and near ones that it allows. Each is a kind, its old fields and its new."""

import yaml

from render.fields import clone, merge_into

_POD = "{containers: [{name: a, image: a}]}"
_SELECTS = (
    f"spec: {{selector: {{matchLabels: {{a: a}}}}, template: {{metadata: {{labels: {{a: a, b: b}}}}, spec: {_POD}}}}}"
)
_BINDS = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}"
_BASES = {
    **dict.fromkeys(["Deployment", "DaemonSet", "ReplicaSet", "StatefulSet"], ("apps/v1", _SELECTS)),
    **dict.fromkeys(["RoleBinding", "ClusterRoleBinding"], ("rbac.authorization.k8s.io/v1", _BINDS)),
    **dict.fromkeys(["ConfigMap", "Secret"], ("v1", "data: {a: YQ==}")),
    "Job": ("batch/v1", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}"),
    "Pod": ("v1", "spec: {automountServiceAccountToken: false, containers: [{name: a, image: a}]}"),
    "Service": ("v1", "spec: {ports: [{port: 80}]}"),
    "PersistentVolumeClaim": ("v1", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"),
    "PersistentVolume": ("v1", "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}"),
    "StorageClass": ("storage.k8s.io/v1", "provisioner: a"),
    "VolumeAttributesClass": ("storage.k8s.io/v1", "{driverName: a, parameters: {a: a}}"),
    "CSIDriver": ("storage.k8s.io/v1", "spec: {}"),
    "PriorityClass": ("scheduling.k8s.io/v1", "value: 1"),
    "RuntimeClass": ("node.k8s.io/v1", "handler: a"),
    "IngressClass": ("networking.k8s.io/v1", "spec: {controller: example.com/a}"),
    "ResourceQuota": ("v1", "spec: {hard: {pods: '1000'}}"),
    "ResourceClaim": ("resource.k8s.io/v1", "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}"),
    "ResourceClaimTemplate": ("resource.k8s.io/v1", "spec: {spec: {devices: {}}}"),
    "ServiceCIDR": ("networking.k8s.io/v1", "spec: {cidrs: [10.100.0.0/24]}"),
    "EndpointSlice": ("discovery.k8s.io/v1", "{addressType: IPv4, endpoints: []}"),
}
_MANUAL = "spec: {manualSelector: true, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}}}"
_INDEXED = "spec: {completionMode: Indexed, completions: 2, parallelism: 2}"
_IMAGE = "spec: {template: {spec: {containers: [{name: a, image: b}]}}}"
_PLACED = "spec: {template: {spec: {nodeSelector: {a: a}}}}"
_ON_NODE = "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: Exists}]}]}}}"
_BALANCED = "spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30081}"

REFUSED = [
    *(
        (kind, "", "spec: {selector: {matchLabels: {b: b}}}")
        for kind in ("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet")
    ),
    ("StatefulSet", "", "spec: {serviceName: b}"),
    ("Job", _MANUAL, "spec: {selector: {matchLabels: {b: b}}}"),
    ("Job", "spec: {completions: 2, parallelism: 2}", "spec: {completionMode: Indexed}"),
    ("Job", "", "spec: {podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [1]}}]}}"),
    ("Job", _INDEXED, "spec: {backoffLimitPerIndex: 1}"),
    ("Job", _INDEXED, "spec: {successPolicy: {rules: [{succeededCount: 1}]}}"),
    ("Job", "", "spec: {managedBy: example.com/a}"),
    ("Job", _INDEXED, "spec: {completions: 3}"),
    ("Job", "", _PLACED),
    ("Job", "spec: {suspend: true}", _IMAGE),
    ("Pod", "", "spec: {hostname: b}"),
    ("Pod", "", "spec: {containers: [{name: a, image: a, args: [b]}]}"),
    ("Pod", "", "spec: {initContainers: [{name: b, image: b}]}"),
    ("Pod", "", "spec: {schedulingGates: [{name: a}]}"),
    ("Pod", "spec: {tolerations: [{key: a, operator: Exists}]}", "spec: {tolerations: [{key: b, operator: Exists}]}"),
    ("Pod", "spec: {activeDeadlineSeconds: 5}", "spec: {activeDeadlineSeconds: 6}"),
    ("Service", "", "spec: {clusterIP: None}"),
    ("Service", "spec: {clusterIP: None}", "spec: {type: NodePort}"),
    ("Service", "spec: {clusterIP: 10.96.0.71, clusterIPs: [10.96.0.71]}", "spec: {clusterIPs: [10.96.0.72]}"),
    ("Service", "spec: {ipFamilies: [IPv4]}", "spec: {ipFamilies: [IPv6]}"),
    ("Service", _BALANCED, "spec: {healthCheckNodePort: 30082}"),
    ("Service", "spec: {type: LoadBalancer}", "spec: {loadBalancerClass: a}"),
    ("ConfigMap", "immutable: true", "data: {a: b}"),
    ("ConfigMap", "immutable: true", "binaryData: {b: YQ==}"),
    ("ConfigMap", "immutable: true", "immutable: false"),
    ("Secret", "immutable: true", "stringData: {a: b}"),
    ("Secret", "", "type: example.com/b"),
    ("PersistentVolumeClaim", "", "spec: {accessModes: [ReadWriteMany]}"),
    ("PersistentVolumeClaim", "", "spec: {dataSource: {kind: PersistentVolumeClaim, name: b}}"),
    ("PersistentVolumeClaim", "", "spec: {resources: {requests: {storage: 1Gi}}}"),
    ("PersistentVolumeClaim", "spec: {volumeName: a}", "spec: {volumeName: b}"),
    ("PersistentVolumeClaim", "spec: {storageClassName: a}", "spec: {storageClassName: b}"),
    ("PersistentVolume", "", "spec: {hostPath: {path: /b}}"),
    ("PersistentVolume", _ON_NODE % "a", _ON_NODE % "b"),
    ("StorageClass", "", "provisioner: b"),
    ("StorageClass", "", "parameters: {a: b}"),
    ("StorageClass", "", "reclaimPolicy: Retain"),
    ("StorageClass", "", "volumeBindingMode: WaitForFirstConsumer"),
    ("VolumeAttributesClass", "", "driverName: b"),
    ("VolumeAttributesClass", "", "parameters: {a: b}"),
    ("CSIDriver", "", "spec: {attachRequired: false}"),
    ("CSIDriver", "", "spec: {volumeLifecycleModes: [Ephemeral]}"),
    ("RoleBinding", "", "roleRef: {name: b}"),
    ("ClusterRoleBinding", "", "roleRef: {name: b}"),
    ("PriorityClass", "", "value: 2"),
    ("PriorityClass", "", "preemptionPolicy: Never"),
    ("RuntimeClass", "", "handler: b"),
    ("IngressClass", "", "spec: {controller: example.com/b}"),
    ("ResourceQuota", "", "spec: {scopes: [Terminating]}"),
    ("EndpointSlice", "", "addressType: IPv6"),
    ("ResourceClaim", "", "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: b}}]}}"),
    ("ResourceClaimTemplate", "", "spec: {metadata: {labels: {a: b}}}"),
    ("ServiceCIDR", "", "spec: {cidrs: [10.101.0.0/24]}"),
]
ALLOWED = [
    ("Deployment", "", _IMAGE),
    ("StatefulSet", "", _IMAGE),
    ("StatefulSet", "", "spec: {replicas: 2, minReadySeconds: 1, revisionHistoryLimit: 1, ordinals: {start: 1}}"),
    ("Job", _INDEXED, "spec: {completions: 3, parallelism: 3}"),
    ("Job", "spec: {suspend: true}", _PLACED),
    ("Pod", "", "spec: {containers: [{name: a, image: b}]}"),
    ("Pod", "spec: {schedulingGates: [{name: a}, {name: b}]}", "spec: {schedulingGates: [{name: a}]}"),
    ("Pod", "spec: {activeDeadlineSeconds: 5}", "spec: {activeDeadlineSeconds: 4}"),
    ("Service", "", "spec: {type: NodePort}"),
    ("Service", "", "spec: {type: LoadBalancer, loadBalancerClass: a}"),
    ("ConfigMap", "", "{data: {a: b}, immutable: true}"),
    ("Secret", "", "type: Opaque"),
    ("ServiceCIDR", "", "spec: {cidrs: [10.100.0.0/24, 'fd00::/112']}"),
    ("PersistentVolumeClaim", "", "spec: {volumeName: b}"),
    ("PersistentVolumeClaim", "", "spec: {storageClassName: b}"),
    ("PersistentVolume", "", "spec: {capacity: {storage: 2Gi}, persistentVolumeReclaimPolicy: Delete}"),
    ("PersistentVolume", "", _ON_NODE % "a"),
    ("StorageClass", "", "reclaimPolicy: Delete"),
]


def objects(kind, before, after, name="a"):
    """The old object, and the new."""
    version, base = _BASES[kind]
    old = {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **yaml.safe_load(base)}
    merge_into(old, yaml.safe_load(before) or {})
    new = clone(old)
    merge_into(new, yaml.safe_load(after))
    return old, new
