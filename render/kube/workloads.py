"""Finding the pod templates in an object, whatever kind of workload it is."""

from collections.abc import Iterator

from render.fields import FieldPath, Map, dig, mapping, maps
from render.kube import ignition, olm
from render.kube.document import Document

_TEMPLATE_PATHS: dict[str, FieldPath] = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}


WORKLOAD_KINDS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicationController")


def controller_of(document: Document) -> Map:
    """The reference to the object that made this one, and keeps it so."""
    return next((each for each in maps(document.metadata, "ownerReferences") if each.get("controller") is True), {})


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
