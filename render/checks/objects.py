"""Checks for what the API server would reject, or silently drop."""

from __future__ import annotations

from collections.abc import Iterator

from render.checks.base import Problem, error_if
from render.fields import FieldPath, dig, format_path, mapping, numbered, string
from render.kube.document import Document, Identity
from render.kube.kinds import is_built_in
from render.kube.placeholders import is_unknown
from render.kube.schema import Schemas
from render.kube.schema.validate import validate
from render.kube.selectors import describe_selector, matches
from render.wiring import Pod, Wiring
from render.wiring.containers import port_number
from render.yamlio.source import Duplicate, Source


def duplicate_object(wiring: Wiring) -> Iterator[Problem]:
    """Two objects with one group, kind, namespace and name: the second would replace the first.

    A Helm hook counts as a different object.
    """
    seen: dict[Identity, Document] = {}
    for document in wiring.documents:
        first = seen.setdefault(document.identity, document) if document.name else document
        if first is not document:
            yield Problem(document, f"is already defined at {first.position()}", "remove or rename one of them")


def duplicate_key(wiring: Wiring) -> Iterator[Problem]:
    """A key that stands twice in one map. The last one wins, as in kubectl.

    It is an error in a template, and a warning in plain YAML, which may be someone else's.
    """
    by_item: dict[Source, dict[FieldPath, list[Duplicate]]] = {}
    for document in wiring.documents:
        source, depth = document.source, len(document.path)
        if not source.repeats_keys:
            continue
        if source not in by_item:
            by_item[source] = {}
            for duplicate in source.duplicates():
                by_item[source].setdefault(duplicate.path[:depth], []).append(duplicate)
        for path, first, again in by_item[source].get(document.path, ()):
            message = f"`{format_path(path[depth:])}` is set at line {first.line} and again at line {again.line}"
            yield Problem(document, message, "keep one of them", path[depth:], error_if(source.file.endswith(".j2")))


def schema(wiring: Wiring) -> Iterator[Problem]:
    """An unknown field, a value of the wrong type, or a workload that contradicts itself.

    Built-in kinds are held to a table made from a real API server, and custom ones to the CRDs in the
    input. A field that the table lacks is an error when it looks misspelt or misplaced; otherwise it may
    be newer than the table, and is a warning.
    """
    schemas = Schemas(wiring.by_kind["CustomResourceDefinition"])
    for document in wiring.documents:
        if not document.deferred:
            for path, certain, message, fix in validate(document, schemas):
                yield Problem(document, message, fix, path, error_if(certain))
    for pod in wiring.pods:
        if is_built_in(pod.document.group):
            yield from _contradictions(pod)


def _contradictions(pod: Pod) -> Iterator[Problem]:
    selector = mapping(pod.document.data, "spec", "selector")
    if (
        pod.document.group == "apps"
        and not matches(selector, pod.labels)
        and not is_unknown(str((selector, pod.labels)))
    ):
        message = f"its selector ({describe_selector(selector)}) does not match its own pod template"
        yield Problem(pod.document, message, "make the two agree", ("spec", "selector"))
    for container in pod.containers:
        for index, mount in numbered(container.data, "volumeMounts"):
            if (name := string(mount, "name")) not in pod.volume_names() and not is_unknown(name):
                message = f"{container.name} mounts `{name}`, which is not among its volumes"
                # A webhook may still add the volume to a bare pod before the server judges it.
                yield Problem(
                    pod, message, "add the volume", (*container.path, "volumeMounts", index), error_if(pod.path)
                )
    for listener in pod.listeners if pod.host_network else ():
        if port_number(dig(listener.declared, "hostPort")) not in (None, 0, listener.port):
            yield Problem(
                pod, "on the host network, a hostPort differs from its containerPort", "make them equal", listener.path
            )
