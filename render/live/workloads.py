"""What runs in a cluster, as the objects from which a wiring model is made: one workload for each revision."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from render.errors import RenderError
from render.fields import Map, canonical, dig, mapping, maps, string
from render.kube.conditions import has_condition
from render.kube.document import Document
from render.kube.workloads import workload_of
from render.live.cluster import Cluster, Denied
from render.yamlio.source import Source

# What points at ports or guards them. The audit goes on without any that it may not list.
_AROUND = (
    ("v1", "Service", "services"),
    ("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"),
    ("monitoring.coreos.com/v1", "PodMonitor", "podmonitors"),
    ("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"),
)
# These are read only for their annotations and their owners.
_WORKLOADS = {"Deployment": "deployments", "StatefulSet": "statefulsets", "DaemonSet": "daemonsets"}
_MOST_REPLICAS = 5
_REVISION_LABELS = ("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash")
_REVISION_FIELDS = ("name", "image", "command", "args", "ports")


class Running(Struct, frozen=True):
    """The pod that is asked in the name of its revision."""

    namespace: str
    name: str
    address: str
    stand_ins: tuple["Running", ...] = ()
    """The same pod by its other address, and a few more replicas."""


class Inventory(Struct):
    documents: list[Document] = []
    running: dict[Document, Running] = {}
    denied: list[str] = []
    """The namespaces whose pods may not be listed. An empty name stands for all that are not known."""


def take_inventory(cluster: Cluster, namespace: str, note: Callable[[str], None]) -> Inventory:
    inventory = Inventory()
    try:
        pods = {namespace: _pods(cluster, namespace)}
    except Denied:
        pods = {}
        for name in [namespace] if namespace else _namespaces(cluster, inventory):
            try:
                pods[name] = _pods(cluster, name)
            except Denied:
                inventory.denied.append(name)
    if not inventory.denied and not any(pods.values()):
        where = f"the namespace {namespace} of " if namespace else ""
        raise RenderError(f"no pod is running in {where}{cluster.name}", "check --context and --namespace")

    unlisted: dict[str, None] = {}

    def listed(version: str, plural: str, place: str, only_metadata: bool = False) -> list[Map]:
        try:
            return list(cluster.each(version, plural, place, only_metadata))
        except Denied:
            unlisted[plural] = None
            return []

    for place, found in pods.items():
        owners = {
            (kind, string(each, "metadata", "namespace"), string(each, "metadata", "name")): mapping(each, "metadata")
            for kind, plural in _WORKLOADS.items()
            for each in listed("apps/v1", plural, place, only_metadata=True)
        }
        for replicas in found:
            first, *others = (each for pod in replicas for each in _addresses(pod))
            inventory.running[_as_workload(replicas[0], owners)] = replace(first, stand_ins=tuple(others))
        for version, kind, plural in _AROUND:
            inventory.documents += (_document(version, kind, each) for each in listed(version, plural, place))
    inventory.documents += inventory.running
    if unlisted:
        note(f"this account may not list {', '.join(unlisted)}, so any ports, paths or waivers there are missed")
    return inventory


def _namespaces(cluster: Cluster, inventory: Inventory) -> list[str]:
    try:
        return [string(each, "metadata", "name") for each in cluster.each("v1", "namespaces", "", only_metadata=True)]
    except Denied:
        inventory.denied.append("")
        return [cluster.namespace]


def _addresses(pod: Document) -> list[Running]:
    found = [string(pod.data, "status", "podIP"), *(string(each, "ip") for each in maps(pod.data, "status", "podIPs"))]
    return [Running(pod.namespace, pod.name, address) for address in dict.fromkeys(found)]


def _pods(cluster: Cluster, namespace: str) -> list[list[Document]]:
    """A few of each revision, the ready ones first."""
    chosen: dict[object, list[Document]] = {}
    for data in cluster.each("v1", "pods", namespace, fieldSelector="status.phase=Running"):
        pod = _document("v1", "Pod", data)
        containers = [[each.get(key) for key in _REVISION_FIELDS] for each in maps(data, "spec", "containers")]
        revision = [pod.labels[key] for key in _REVISION_LABELS if key in pod.labels] or containers
        key = pod.namespace, workload_of(pod), canonical(revision)
        chosen[key] = sorted([*chosen.get(key, ()), pod], key=_is_ready, reverse=True)[:_MOST_REPLICAS]
    return list(chosen.values())


def _is_ready(pod: Document) -> bool:
    return has_condition(pod.data, "Ready", "True") and "deletionTimestamp" not in pod.metadata


def _document(version: str, kind: str, data: Map) -> Document:
    mapping(data, "metadata").pop("managedFields", None)
    return Document({**data, "apiVersion": version, "kind": kind}, Source("", "<cluster>"))


def _as_workload(pod: Document, owners: dict[tuple[str, str, str], Map]) -> Document:
    """The pod's owner, with the pod as its template, so that waivers and `protect` know it by the usual name."""
    version, kind, name = workload_of(pod)
    if kind == "Pod":
        return pod
    metadata = owners.get((kind, pod.namespace, name), {"name": name, "namespace": pod.namespace})
    template = {"metadata": pod.metadata, "spec": dig(pod.data, "spec"), "status": dig(pod.data, "status")}
    return _document(version, kind, {"metadata": metadata, "spec": {"template": template}})
