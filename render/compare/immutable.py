"""The changes that the API server refuses as an update. tests/test_against_a_dry_run.py proves each row."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import takewhile

from msgspec import Struct

from render.compare.machines import is_a_machine_template
from render.compare.stored import shape_of, stored
from render.fields import Map, dig, mapping, maps, same, sequence, string
from render.kube.document import Document
from render.kube.kinds import CONTAINER_LISTS, is_built_in
from render.kube.schema import cel
from render.kube.schema.shapes import Schemas
from render.transform.gitops import FLUX_MAY_RECREATE

Path = tuple[str, ...]


class Fixed(Struct, frozen=True):
    kinds: str
    fields: str
    """Paths. One that ends in `*` stands for every field there that is not among `but`."""
    but: str = ""
    when: Callable[[Map, Map], object] = lambda old, new: True
    """Given the two objects as they are stored."""


def _both_have(*path: str | int) -> Callable[[Map, Map], object]:
    return lambda old, new: dig(old, *path) and dig(new, *path) and dig(old, *path) != dig(new, *path)


def _types(old: Map, new: Map) -> set[str]:
    return {string(each, "spec", "type") for each in (old, new)}


def _gets_another_address(old: Map, new: Map) -> bool:
    """An address that is left out is kept."""
    return bool(dig(new, "spec", "clusterIP")) and "ExternalName" not in _types(old, new)


def _needs_an_address(old: Map, new: Map) -> bool:
    return dig(old, "spec", "clusterIP") == "None" and dig(new, "spec", "type") in ("NodePort", "LoadBalancer")


def _loses_a_range(old: Map, new: Map) -> bool:
    """One of the other address family may be added."""
    was, now = (sequence(each, "spec", "cidrs") for each in (old, new))
    return now[: len(was)] != was


def _shrinks(old: Map, new: Map) -> bool:
    was, now = (dig(each, "spec", "resources", "requests", "storage") for each in (old, new))
    return isinstance(was, Decimal) and isinstance(now, Decimal) and now < was


def _has_a_data_source(old: Map, new: Map) -> bool:
    """The server drops one that has no kind."""
    return any(dig(each, "spec", "dataSource", "kind") for each in (old, new))


def _is_elastic(old: Map, new: Map) -> bool:
    spec = mapping(new, "spec")
    return spec.get("completionMode") == "Indexed" and spec.get("completions") == spec.get("parallelism")


def _is_suspended(old: Map, new: Map) -> bool:
    return dig(old, "spec", "suspend") is True


def _changes_more_than_images(old: Map, new: Map) -> bool:
    def rest(pod: Map) -> list[list[Map]]:
        return [
            [{**each, "image": "", "imagePullPolicy": ""} for each in maps(pod, "spec", field)]
            for field in CONTAINER_LISTS
        ]

    return not same(rest(old), rest(new))


def _drops_a_toleration(old: Map, new: Map) -> bool:
    was, now = ([{**each, "tolerationSeconds": 0} for each in maps(pod, "spec", "tolerations")] for pod in (old, new))
    return any(each not in now for each in was)


def _adds_a_gate(old: Map, new: Map) -> bool:
    return any(each not in maps(old, "spec", "schedulingGates") for each in maps(new, "spec", "schedulingGates"))


def _gets_more_time(old: Map, new: Map) -> bool:
    was, now = (dig(each, "spec", "activeDeadlineSeconds") for each in (old, new))
    return isinstance(was, int) and (not isinstance(now, int) or now > was)


_PLACEMENT = "nodeSelector tolerations affinity schedulingGates"
_FIXED = (
    Fixed("Deployment DaemonSet ReplicaSet", "spec.selector"),
    Fixed("Job", "spec.selector", when=lambda old, new: dig(new, "spec", "manualSelector")),
    Fixed(
        "StatefulSet",
        "spec.*",
        but="replicas ordinals template updateStrategy revisionHistoryLimit minReadySeconds"
        " persistentVolumeClaimRetentionPolicy",
    ),
    Fixed(
        "Job", "spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex spec.managedBy spec.successPolicy"
    ),
    Fixed("Job", "spec.completions", when=lambda old, new: not _is_elastic(old, new)),
    Fixed("Job", "spec.template", when=lambda old, new: not _is_suspended(old, new)),
    Fixed("Job", "spec.template.spec.*", but=_PLACEMENT, when=_is_suspended),
    Fixed("Pod", "spec.*", but="containers initContainers tolerations activeDeadlineSeconds schedulingGates"),
    Fixed("Pod", "spec.containers spec.initContainers", when=_changes_more_than_images),
    Fixed("Pod", "spec.schedulingGates", when=_adds_a_gate),
    Fixed("Pod", "spec.tolerations", when=_drops_a_toleration),
    Fixed("Pod", "spec.activeDeadlineSeconds", when=_gets_more_time),
    Fixed("Service", "spec.clusterIP", when=_gets_another_address),
    Fixed("Service", "spec.type", when=_needs_an_address),
    Fixed("Service", "spec.clusterIPs", when=_both_have("spec", "clusterIPs", 0)),
    Fixed("Service", "spec.ipFamilies", when=_both_have("spec", "ipFamilies", 0)),
    Fixed("Service", "spec.healthCheckNodePort", when=_both_have("spec", "healthCheckNodePort")),
    Fixed("Service", "spec.loadBalancerClass", when=lambda old, new: _types(old, new) == {"LoadBalancer"}),
    Fixed("ConfigMap Secret", "data stringData binaryData immutable", when=lambda old, new: old.get("immutable")),
    Fixed("Secret", "type"),
    Fixed(
        "PersistentVolumeClaim",
        "spec.*",
        but="dataSource resources storageClassName volumeName volumeAttributesClassName",
    ),
    Fixed("PersistentVolumeClaim", "spec.dataSource", when=_has_a_data_source),
    Fixed("PersistentVolumeClaim", "spec.resources", when=_shrinks),
    Fixed("PersistentVolumeClaim", "spec.volumeName", when=lambda old, new: dig(old, "spec", "volumeName")),
    Fixed(
        "PersistentVolumeClaim",
        "spec.storageClassName",
        when=lambda old, new: "storageClassName" in mapping(old, "spec"),
    ),
    Fixed(
        "PersistentVolume",
        "spec.*",
        but="accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName"
        " volumeAttributesClassName",
    ),
    Fixed("PersistentVolume", "spec.nodeAffinity", when=lambda old, new: dig(old, "spec", "nodeAffinity")),
    Fixed("StorageClass", "provisioner parameters reclaimPolicy volumeBindingMode"),
    Fixed("VolumeAttributesClass", "driverName parameters"),
    Fixed("CSIDriver", "spec.attachRequired spec.volumeLifecycleModes"),
    Fixed("RoleBinding ClusterRoleBinding", "roleRef"),
    Fixed("PriorityClass", "value preemptionPolicy"),
    Fixed("RuntimeClass", "handler"),
    Fixed("IngressClass", "spec.controller"),
    Fixed("ResourceQuota", "spec.scopes"),
    Fixed("EndpointSlice", "addressType"),
    Fixed("ResourceClaim ResourceClaimTemplate", "spec"),
    Fixed("ServiceCIDR", "spec.cidrs", when=_loses_a_range),
    Fixed("CustomResourceDefinition", "spec.scope spec.group spec.names.kind spec.names.plural"),
)


def refused(old: Document, new: Document, schemas: Schemas) -> list[Path]:
    """The fields that have changed, and may not."""
    is_run_by_helm = new.identity.hook and FLUX_MAY_RECREATE not in new.annotations
    if not new.name or is_run_by_helm or "argocd.argoproj.io/hook" in new.annotations:
        return []  # It is made anew each time.
    if is_a_machine_template(new):
        fixed = ("spec", "template", "spec")
        return (
            [] if old.api_version != new.api_version or same(dig(old.data, *fixed), dig(new.data, *fixed)) else [fixed]
        )
    if not is_built_in(new.group):
        return list(_by_its_crd(old.data, new.data, mapping(schemas.version(new), "schema", "openAPIV3Schema")))
    rows = [row for row in _FIXED if new.kind in row.kinds.split()]
    if not rows:
        return []
    was, now = (stored(each.data, shape_of(each)) for each in (old, new))
    paths = [path for row in rows if row.when(was, now) for path in _paths(row, was, now)]
    # A Secret's `stringData` is stored as `data`.
    as_stored = {path: ("data",) if path == ("stringData",) else path for path in paths}
    return [path for path in paths if not same(dig(was, *as_stored[path]), dig(now, *as_stored[path]))]


def _paths(row: Fixed, old: Map, new: Map) -> Iterator[Path]:
    for *parent, last in (field.split(".") for field in row.fields.split()):
        keys = {**mapping(old, *parent), **mapping(new, *parent)} if last == "*" else [last]
        yield from ((*parent, key) for key in keys if key not in row.but.split())


def _by_its_crd(old: Map, new: Map, schema: Map) -> Iterator[Path]:
    """Where a rule on a map names some of its fields, it is about those. One inside a list stands for the list."""
    for path, rule, _ in cel.Rules().broken_by_update(old, new, schema):
        steps = tuple(map(str, takewhile(lambda step: isinstance(step, str), path)))
        named = set(re.findall(r"(?:self|oldSelf)\.\??(\w+)", rule)) if len(steps) == len(path) else set()
        changed = [(*steps, name) for name in sorted(named) if not same(dig(old, *steps, name), dig(new, *steps, name))]
        yield from changed or [steps]
