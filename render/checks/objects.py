"""Checks for what the API server would reject, or silently drop."""

from __future__ import annotations

from collections.abc import Iterator

from render import names
from render.checks.base import Problem, error_if
from render.document import Document, Identity
from render.fields import FieldPath, Map, format_path, mapping, numbered, string
from render.placeholders import assume_defaults, is_unknown
from render.schema import Schemas
from render.schema.validate import validate
from render.wiring import Pod, Wiring
from render.wiring.selectors import describe_selector, matches
from render.yamlio.source import Duplicate, Source

_NAME_RULES = {
    "Namespace": names.LABEL,
    "Service": names.LABEL,
    "CronJob": names.CRON_JOB,
    "Job": names.JOB,
    **dict.fromkeys(("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"), names.PATH_SEGMENT),
    **dict.fromkeys(("APIService", "CertificateSigningRequest", "IPAddress", "Event"), names.PATH_SEGMENT),
}

Name = tuple[object, names.Rule, FieldPath]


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


def name_invalid(wiring: Wiring) -> Iterator[Problem]:
    """A name, label or annotation key that the API server would reject.

    It covers objects, namespaces, containers, volumes and ports, whose names must also be unique.
    """
    for document in wiring.documents:
        if not document.metadata.get("name") and not document.metadata.get("generateName"):
            yield Problem(document, "it has no name", "set metadata.name", ("metadata",))
        yield from _invalid(document, _object_names(document))
    for service in wiring.services:
        yield from _invalid(service.document, _service_names(service.ports))
        if service.document.name[:1].isdigit():
            message = "its name starts with a digit, which clusters without relaxed Service names reject"
            yield Problem(service.document, message, "start it with a letter", ("metadata", "name"), "warning")
        yield from _repeated(
            service.document, "port", [(entry, ("spec", "ports", index)) for index, entry in service.ports]
        )
    for pod in wiring.pods:
        containers = _entries(pod.spec, ("spec",), "containers") + _entries(pod.spec, ("spec",), "initContainers")
        volumes = _entries(pod.spec, ("spec",), "volumes")
        ports = [_entries(container, path, "ports") for container, path in containers]
        found: list[Name] = [(entry.get("name"), names.LABEL, (*path, "name")) for entry, path in containers + volumes]
        found += [(entry.get("name"), names.PORT, (*path, "name")) for each in ports for entry, path in each]
        yield from _invalid(pod, [*found, *(_labels(pod.template) if pod.path else ())])
        for what, entries in (("container", containers), ("volume", volumes), *(("port", each) for each in ports)):
            yield from _repeated(pod, what, entries)


def _entries(node: Map, path: FieldPath, field: str) -> list[tuple[Map, FieldPath]]:
    return [(entry, (*path, field, index)) for index, entry in numbered(node, field)] if field in node else []


def _object_names(document: Document) -> list[Name]:
    rule = _NAME_RULES.get(document.kind, names.SUBDOMAIN)
    if document.group.endswith(".openshift.io"):  # Several of these allow colons, as RBAC does.
        rule = names.PATH_SEGMENT
    metadata = document.metadata
    return [
        (metadata.get("name"), rule, ("metadata", "name")),
        (metadata.get("namespace"), names.LABEL, ("metadata", "namespace")),
        *_labels({"metadata": metadata}),
    ]


def _labels(node: Map) -> Iterator[Name]:
    metadata = mapping(node, "metadata")
    if "labels" in metadata:
        for key, value in mapping(metadata, "labels").items():
            yield key, names.KEY, ("metadata", "labels", key)
            yield value, names.LABEL_VALUE, ("metadata", "labels", key)
    if "annotations" in metadata:
        for key in mapping(metadata, "annotations"):
            yield key.lower(), names.KEY, ("metadata", "annotations", key)


def _service_names(ports: list[tuple[int, Map]]) -> list[Name]:
    fields = (("name", names.LABEL), ("targetPort", names.PORT))
    return [
        (entry.get(field), rule, ("spec", "ports", index, field)) for index, entry in ports for field, rule in fields
    ]


def _invalid(on: Document | Pod, found: list[Name]) -> Iterator[Problem]:
    for value, rule, path in found:
        if isinstance(value, str) and value and not names.is_valid(value, rule):
            value = assume_defaults(value)
            if isinstance(value, str) and not is_unknown(value) and not names.is_valid(value, rule):
                yield Problem(on, f"{format_path(path)}: {value[:80]!r} is not valid", f"use {rule.wording}", path)


def _repeated(on: Document | Pod, what: str, entries: list[tuple[Map, FieldPath]]) -> Iterator[Problem]:
    seen = set()
    for entry, path in entries if len(entries) > 1 else ():
        name = string(entry, "name")
        if name and name in seen:
            yield Problem(on, f"more than one {what} is named `{name}`", "rename one of them", path)
        seen.add(name)


def schema(wiring: Wiring) -> Iterator[Problem]:
    """An unknown field, a value of the wrong type, or a workload whose selector misses its own pods.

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
        selector = mapping(pod.document.data, "spec", "selector")
        if (
            pod.document.group == "apps"
            and not matches(selector, pod.labels)
            and not is_unknown(str((selector, pod.labels)))
        ):
            message = f"its selector ({describe_selector(selector)}) does not match its own pod template"
            yield Problem(pod.document, message, "make the two agree", ("spec", "selector"))
