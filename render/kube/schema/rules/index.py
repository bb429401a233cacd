"""What the API server demands beyond types: rows of rules, by the name of the shape that they are for.

Required fields and enums come from the server's OpenAPI, through the generated table. The other rows are written
from what the server does, and tests/test_against_a_dry_run.py holds them all to it.
"""

from collections import defaultdict
from functools import cache

from msgspec import Struct

from render.kube.schema.rules import access, containers, network, pods, storage, workloads
from render.kube.schema.rules.forms import Rule, one_of, required, value
from render.kube.schema.shapes import table

_WRITTEN = {
    name: rows for each in (access, containers, network, pods, storage, workloads) for name, rows in each.RULES.items()
}

# The OpenAPI calls these required, but the server takes an object without them.
_NOT_ENFORCED = {
    "batch.v1.PodFailurePolicy": "rules",
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": "status",
    "core.v1.HTTPHeader": "value",
    "core.v1.LimitRangeSpec": "limits",
    "core.v1.PreferredSchedulingTerm": "preference",
    "core.v1.ScaleIOPersistentVolumeSource": "secretRef",
    "core.v1.ScaleIOVolumeSource": "secretRef",
    "core.v1.Sysctl": "value",
    "core.v1.TypedLocalObjectReference": "kind name",
    "discovery.v1.EndpointSlice": "endpoints",
    "meta.v1.OwnerReference": "apiVersion kind name uid",  # Not in a pod template.
    "rbac.v1.RoleRef": "apiGroup",
    "storage.v1.CSIDriver": "spec",
    "storage.v1.CSINode": "spec",
    "storage.v1.CSINodeSpec": "drivers",
    "storage.v1.TokenRequest": "audience",
}
# Enums that are pointers in Go, so that the server can tell an empty one from one that is left out.
_NEVER_EMPTY = frozenset(
    "completionMode failurePolicy fsGroupChangePolicy internalTrafficPolicy ipFamilyPolicy matchPolicy"
    " mountPropagation nodeAffinityPolicy nodeTaintsPolicy podReplacementPolicy preemptionPolicy"
    " supplementalGroupsPolicy unhealthyPodEvictionPolicy volumeBindingMode volumeMode".split()
)
DROPPED_FIELDS = frozenset(
    "status clusterTrustBundle fileKeyRef hostnameOverride podCertificate restartPolicyRules stopSignal".split()
)
"""The server drops these unseen: a status, and what belongs to features that are off by default."""


class Rules(Struct, frozen=True):
    always: list[Rule]
    by_key: dict[str, list[Rule]]
    """Those that need run only on a map with this key."""


@cache
def rules_for(shape: str) -> Rules:
    fields = [field for field in table().required.get(shape, ()) if field not in _NOT_ENFORCED.get(shape, "").split()]
    rows = [required(*fields)] if fields else []
    for path, choices in table().enums.get(shape, {}).items():
        if path not in DROPPED_FIELDS:
            rows.append(value(path, one_of(choices), may_be_empty=path not in _NEVER_EMPTY))
    by_key = defaultdict(list)
    for rule in rows + _WRITTEN.get(shape, []):
        by_key[rule.needs].append(rule)
    return Rules(by_key.pop("", []), dict(by_key))
