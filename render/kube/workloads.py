"""Finding the pod templates in an object, whatever kind of workload it is."""

from collections.abc import Iterator

from render.fields import FieldPath, Map, dig, mapping
from render.kube import ignition, olm
from render.kube.document import Document

_TEMPLATE_PATHS: dict[str, FieldPath] = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}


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
