"""The check on names."""

from collections.abc import Iterator

from render.checks.base import Problem
from render.fields import FieldPath, Map, format_path, mapping, numbered, shown_key, string
from render.kube import names
from render.kube.document import Document
from render.kube.placeholders import is_unknown
from render.wiring import Pod, Wiring

_NAME_RULES = {
    "Namespace": names.LABEL,
    "Service": names.LABEL,
    "StatefulSet": names.LABEL,
    "CronJob": names.CRON_JOB,
    "Job": names.JOB,
    **dict.fromkeys(("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"), names.PATH_SEGMENT),
    **dict.fromkeys(
        ("APIService", "CertificateSigningRequest", "IPAddress", "Event", "PodDisruptionBudget"), names.PATH_SEGMENT
    ),
}
_DATA_FIELDS = {"ConfigMap": ("data", "binaryData"), "Secret": ("data", "stringData")}

Name = tuple[object, names.NameRule, FieldPath]


def name_invalid(wiring: Wiring) -> Iterator[Problem]:
    """A name, label or annotation key that the API server would reject.

    It covers objects, namespaces, containers, volumes and ports, whose names must also be unique, and the
    keys of ConfigMaps and Secrets.
    """
    for document in wiring.documents:
        is_named = document.metadata.get("name") or document.metadata.get("generateName")
        if not is_named and document.kind != "LimitRange":  # The server makes up a name for one.
            yield Problem(document, "it has no name", "set metadata.name", ("metadata",))
        if not _is_plainly_valid(document):
            yield from _invalid(document, _object_names(document))
    for service in wiring.services:
        yield from _invalid(service.document, _service_names(service.ports))
        if len(service.ports) > 1 and not all(entry.get("name") for _, entry in service.ports):
            yield Problem(service.document, "it has several ports, and one has no name", "name each", ("spec", "ports"))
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
        found += [
            (handler.get("port"), names.PORT, (*each.path, *path, "port")) for each, path, handler in pod.handlers()
        ]
        yield from _invalid(pod, [*found, *(_labels(pod.template) if pod.path else ())])
        for what, entries in (("container", containers), ("volume", volumes), *(("port", each) for each in ports)):
            yield from _repeated(pod, what, entries)


def _entries(node: Map, path: FieldPath, field: str) -> list[tuple[Map, FieldPath]]:
    return [(entry, (*path, field, index)) for index, entry in numbered(node, field)] if field in node else []


def _is_plainly_valid(document: Document) -> bool:
    """A short cut for the many objects that have only a name, and perhaps a namespace."""
    metadata = document.metadata
    if document.kind in _DATA_FIELDS or "labels" in metadata or "annotations" in metadata:
        return False
    rule = _NAME_RULES.get(document.kind, names.SUBDOMAIN)
    return names.is_valid(document.name, rule) and names.is_valid(document.namespace or "default", names.LABEL)


def _object_names(document: Document) -> list[Name]:
    rule = _NAME_RULES.get(document.kind, names.SUBDOMAIN)
    if document.group.endswith(".openshift.io"):  # Several of these allow colons, as RBAC does.
        rule = names.PATH_SEGMENT
    metadata = document.metadata
    return [
        (metadata.get("name"), rule, ("metadata", "name")),
        (metadata.get("namespace"), names.LABEL, ("metadata", "namespace")),
        *_labels({"metadata": metadata}),
        *(
            (key, names.DATA_KEY, (field, key))
            for field in _DATA_FIELDS.get(document.kind, ())
            for key in mapping(document.data, field)
        ),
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
        if isinstance(value, str) and value and not names.is_valid(value, rule) and not is_unknown(value):
            shown = shown_key(value) if rule in (names.KEY, names.DATA_KEY) else value
            yield Problem(on, f"{format_path(path)}: {shown[:80]!r} is not valid", f"use {rule.wording}", path)


def _repeated(on: Document | Pod, what: str, entries: list[tuple[Map, FieldPath]]) -> Iterator[Problem]:
    seen = set()
    for entry, path in entries:
        name = string(entry, "name")
        if name and name in seen:
            yield Problem(on, f"more than one {what} is named `{name}`", "rename one of them", path)
        seen.add(name)
