"""Checks for what the API server would reject, or silently drop."""

from collections.abc import Iterator

from render.checks.base import Problem, error_if
from render.fields import FieldPath, Map, dig, format_path, numbered, string
from render.kube.document import Document, Identity
from render.kube.kinds import CONTAINER_LISTS, is_built_in
from render.kube.placeholders import is_unknown
from render.kube.schema.shapes import Schemas
from render.kube.schema.validate import validate, validate_schemas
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
        identity = document.identity._replace(namespace=document.namespace or wiring.namespace)
        first = seen.setdefault(identity, document) if document.name else document
        if first is not document:
            yield Problem(document, f"is already defined at {first.position()}", "remove or rename one of them")


def chart_random(wiring: Wiring) -> Iterator[Problem]:
    """A chart makes some values anew on each run, so that every build replaces them. Always a warning.

    Under `helm install`, `lookup` often keeps such a password. A build asks no cluster, so here it finds nothing.
    """
    keys: dict[str, set[str]] = {}
    for document in wiring.documents:
        if document.random:
            keys.setdefault(document.source.file, set()).update(key for key, _ in document.random)
    for file, found in keys.items():
        chart = Document(
            {"kind": "Chart", "metadata": {"name": file.split(" (")[0].rpartition("/")[2]}}, Source("", file, 0)
        )
        message = f"each run makes these anew, for each target: {', '.join(sorted(found))}"
        fix = "give them as values, or name an existing Secret; or else every apply replaces them"
        yield Problem(chart, message, fix, severity="warning")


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
    """What the API server would reject: a wrong field, type or value, or an API version that is not served.

    Built-in kinds are held to a table made from a real API server and to rules across fields, and custom
    ones to the CRDs in the input, with their CEL rules. A field that the table lacks is an error when it looks
    misspelt or misplaced, or when `--kube-version` is no newer than the table; otherwise it is a warning.
    """
    schemas = Schemas(wiring.by_kind["CustomResourceDefinition"])
    schemas.sound_parts = wiring.sound_parts
    for document in wiring.documents:
        if document.is_encrypted and document.kind.startswith("ENC["):
            yield Problem(
                document, "even its kind is encrypted", "encrypt it with `encrypted_regex: ^(data|stringData)$`"
            )
        elif not document.deferred and document not in wiring.own_work and not document.is_encrypted:
            faults = validate(document, schemas, wiring.minor)
            if wiring.is_thorough and document.kind == "CustomResourceDefinition":
                faults += validate_schemas(document)
            for path, certain, message, fix in faults:
                yield Problem(document, message, fix, path, error_if(certain))
    if number := len(schemas.rules_passed_over):
        example = " ".join(min(sorted(schemas.rules_passed_over), key=len).split())
        wiring.notes.append(f"{number} of the CRDs' CEL rules could not be evaluated here, such as `{example}`")
    for pod in wiring.pods:
        if is_built_in(pod.document.group) or pod.is_in_bundle:
            yield from _contradictions(pod)


def _contradictions(pod: Pod) -> Iterator[Problem]:
    selector = pod.selector
    if (
        (pod.document.group == "apps" or pod.is_in_bundle)
        and not matches(selector, pod.labels)
        and not is_unknown(str((selector, pod.labels)))
    ):
        message = f"its selector ({describe_selector(selector)}) does not match its own pod template"
        yield Problem(pod.document, message, "make the two agree", (*pod.path[:-1], "selector"))
    for field in CONTAINER_LISTS:
        for place, container in numbered(pod.spec, field):
            yield from _missing_volumes(pod, container, ("spec", field, place))
    for listener in pod.listeners:
        if pod.host_network and port_number(dig(listener.declared, "hostPort")) not in (None, 0, listener.port):
            message = "on the host network, a hostPort differs from its containerPort"
            yield Problem(pod, message, "make them equal", listener.path, port=listener.port)


def _missing_volumes(pod: Pod, container: Map, path: FieldPath) -> Iterator[Problem]:
    for index, mount in numbered(container, "volumeMounts"):
        if (name := string(mount, "name")) not in (known := pod.volume_names()) and not is_unknown(str([name, known])):
            message = f"{string(container, 'name')} mounts `{name}`, which is not among its volumes"
            yield Problem(pod, message, "add the volume", (*path, "volumeMounts", index))
