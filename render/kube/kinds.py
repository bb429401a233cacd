"""What must be known of a kind without its schema: whether it is built in, and when to apply it."""

EVER_PRESENT = ("default", "kube-system", "kube-public", "kube-node-lease")
"""Every cluster has these namespaces. They go on existing after a release has left them."""

CONTAINER_LISTS = ("containers", "initContainers")
"""The fields of a pod spec that hold the containers which a manifest can declare."""

# Ranks are part of the names of output files. Add kinds, but do not renumber.
_RANKS = {
    10: "Namespace",
    15: "CustomResourceDefinition",
    20: "PriorityClass RuntimeClass StorageClass IngressClass CSIDriver ResourceQuota LimitRange",
    25: "ServiceAccount",
    30: "ClusterRole Role",
    35: "ClusterRoleBinding RoleBinding",
    40: "ConfigMap Secret PersistentVolume",
    45: "PersistentVolumeClaim NetworkPolicy PodDisruptionBudget",
    50: "Service",
    60: "Deployment DaemonSet StatefulSet ReplicaSet ReplicationController Pod Job CronJob",
    # A webhook that is registered before its server runs would reject the objects after it.
    90: "APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration"
    " ValidatingAdmissionPolicyBinding MutatingAdmissionPolicyBinding",
}
_RANK_OF = {kind: rank for rank, kinds in _RANKS.items() for kind in kinds.split()}
_OTHER_RANK = 70


# The group that a bare kind means, for the kinds whose names other groups use too, as Knative does `Service`.
_HOMES = {
    **dict.fromkeys(("Service", "ServiceAccount", "Secret", "ConfigMap", "Namespace"), ""),
    **dict.fromkeys(("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"), "rbac.authorization.k8s.io"),
    **dict.fromkeys(("Certificate", "Issuer", "ClusterIssuer"), "cert-manager.io"),
    "NetworkPolicy": "networking.k8s.io",
}


def qualified_kind(group: str, kind: str) -> str:
    return kind if _HOMES.get(kind, group) == group else f"{kind}.{group}"


def is_built_in(group: str) -> bool:
    return "." not in group or (group.endswith(".k8s.io") and not group.startswith(("gateway.", "snapshot.")))


def apply_rank(group: str, kind: str) -> int:
    return _RANK_OF.get(kind, _OTHER_RANK) if is_built_in(group) else _OTHER_RANK
