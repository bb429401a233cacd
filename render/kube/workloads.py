"""Finding the pod templates in an object, whatever kind of workload it is."""

from collections.abc import Iterator

from render.fields import FieldPath, Map, dig, mapping, maps, string
from render.kube import ignition, olm
from render.kube.document import Document

_TEMPLATE_PATHS: dict[str, FieldPath] = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}


# What makes ReplicaSets, by the label that holds the end of each one's name.
_NAMED_BY_HASH = {
    "pod-template-hash": ("apps/v1", "Deployment"),
    "rollouts-pod-template-hash": ("argoproj.io/v1alpha1", "Rollout"),
}
WORKLOAD_KINDS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicationController")


def controller_of(document: Document) -> Map:
    """The reference to the object that made this one, and keeps it so."""
    return next((each for each in maps(document.metadata, "ownerReferences") if each.get("controller") is True), {})


def workload_of(document: Document) -> tuple[str, str, str]:
    """The `apiVersion`, kind and name of what a Pod, ReplicaSet or Job was made for; or else its own."""
    owner = controller_of(document) if document.kind in ("Pod", "ReplicaSet", "Job") else {}
    version, kind, name = (string(owner, key) for key in ("apiVersion", "kind", "name"))
    if not kind or not name or kind == "Node":  # A node owns the mirror of a static pod.
        return document.api_version, document.kind, document.name
    for label, parent in _NAMED_BY_HASH.items():
        if kind == "ReplicaSet" and name.endswith(suffix := f"-{document.labels.get(label)}"):
            return (*parent, name.removesuffix(suffix))
    return version or "v1", kind, name


def templates(document: Document) -> Iterator[tuple[Map, FieldPath]]:
    """The pod templates in an object. Custom workloads, such as Rollouts, keep theirs where Deployments do."""
    if document.deferred or "spec" not in document.data:
        return
    if document.kind == "MachineConfig":
        yield from ignition.static_pods(document)
        return
    paths = [_TEMPLATE_PATHS.get(document.kind, ("spec", "template"))]
    if document.kind == olm.KIND:
        paths = [(*path, "spec", "template") for _, path in olm.deployments(document)]
    for path in paths:
        template = dig(document.data, *path)
        if isinstance(template, dict) and "containers" in mapping(template, "spec"):
            yield template, path
