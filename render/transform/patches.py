"""Aiming patches at objects, and applying them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from msgspec import field

from render.errors import Position, RenderError, suggest
from render.fields import Map, clone, describe, dig, ensure_map, same, string
from render.kube.document import Document
from render.kube.schema import table
from render.kube.selectors import matches
from render.settings import Settings
from render.transform.merge import is_deletion, json_merge, strategic_merge

_TERM = re.compile(r"\s*(?:(!?)([\w./-]+)\s*(?:(==?|!=)\s*([\w./-]*)|\s(in|notin)\s*\(([^)]*)\))?)\s*(?:,|$)")


class Aim(Settings):
    """Which objects a patch is for. As in kustomize, the names are regular expressions."""

    kind: str = ""
    name: str = ""
    namespace: str = ""
    group: str = ""
    version: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    label_selector: str = ""
    annotation_selector: str = ""


class PatchSettings(Settings):
    """A patch in a file (`path`) or in place (`patch`). A list is a JSON patch; a map is a strategic merge."""

    path: str = ""
    patch: str | dict[str, Any] | list[Any] | None = None
    target: Aim | None = None
    type: Literal["strategic", "merge", "json"] | None = None


class Patch(NamedTuple):
    body: Any
    settings: PatchSettings
    where: Callable[[], Position | None]


def apply(documents: list[Document], patches: Iterable[Patch], *, must_match: bool = True) -> list[Document]:
    by_name = _index(documents)
    deleted: set[Document] = set()
    for patch in patches:
        try:
            aim = patch.settings.target or _own_aim(patch.body)
            literal = re.fullmatch(r"(?:[\w:-]|\\\.)+", aim.name)
            found = [
                each
                for each in _select(by_name[aim.name.replace("\\", "")] if literal else documents, aim)
                if each not in deleted
            ]
            if not found and must_match:
                names = {each.name for each in documents if aim.kind in ("", each.kind)}
                fix = "check its `target`" if aim.name in names or not aim.name else suggest(aim.name, names)
                raise RenderError(f"the patch for {_describe(aim)} matches no object", fix)
            for document in found:
                name = document.name
                if is_deletion(patch.body):
                    deleted.add(document)
                elif not same(patched := _patched(document, patch), document.data):
                    document.replace(patched)
                    if document.name != name:
                        by_name[document.name].append(document)
        except RenderError as error:
            raise error.located(patch.where()) from None
    return [document for document in documents if document not in deleted]


def _index(documents: list[Document]) -> dict[str, list[Document]]:
    by_name = defaultdict(list)
    for document in documents:
        by_name[document.name].append(document)
    return by_name


def _describe(aim: Aim) -> str:
    labels = ",".join(f"{key}={value}" for key, value in aim.labels.items())
    place = aim.namespace and f"in {aim.namespace}"
    return (
        " ".join(filter(None, (aim.kind, aim.name.replace("\\", ""), place, labels, aim.label_selector)))
        or "everything"
    )


def _own_aim(body: Any) -> Aim:
    kind, name = string(body, "kind"), string(body, "metadata", "name")
    if not kind or not name:
        raise RenderError(
            "the patch does not say what it is for", "give it a `target`, or a `kind` and `metadata.name`"
        )
    group = string(body, "apiVersion").rpartition("/")[0]
    return Aim(kind=kind, name=name.replace(".", r"\."), namespace=string(body, "metadata", "namespace"), group=group)


def _select(documents: list[Document], aim: Aim) -> list[Document]:
    labels = {"matchLabels": aim.labels, "matchExpressions": _requirements(aim.label_selector)}
    annotations = {"matchExpressions": _requirements(aim.annotation_selector)}

    def fits(each: Document) -> bool:
        pairs = (
            (aim.kind, each.kind),
            (aim.name, each.name),
            (aim.namespace, each.namespace or "default"),
            (aim.group, each.group),
            (aim.version, each.api_version.rpartition("/")[2]),
        )
        named = all(not pattern or re.fullmatch(pattern, text) for pattern, text in pairs)
        return named and matches(labels, each.labels) and matches(annotations, each.annotations)

    try:
        return [each for each in documents if fits(each)]
    except re.error as error:
        raise RenderError(f"`target` holds a broken regular expression: {error}", "write `.*` for any text") from None


def _requirements(selector: str) -> list[Map]:
    """A selector in kubectl's syntax, such as `app=web,tier in (a,b),!canary`."""
    requirements, start = [], 0
    while start < len(selector):
        if not (term := _TERM.match(selector, start)):
            raise RenderError(
                f"cannot read the selector {selector!r}", "write it as for kubectl: app=web,tier in (a,b)"
            )
        absent, key, relation, value, membership, values = term.groups()
        if relation or membership:
            operator = "NotIn" if relation == "!=" or membership == "notin" else "In"
        else:
            operator = "DoesNotExist" if absent else "Exists"
        requirements.append(
            {"key": key, "operator": operator, "values": [each.strip() for each in (values or value or "").split(",")]}
        )
        start = term.end()
    return requirements


def _patched(document: Document, patch: Patch) -> Map:
    body, kind = patch.body, patch.settings.type
    if isinstance(body, list) and kind in (None, "json"):
        result = _json_patch(document, body)
    elif isinstance(body, dict) and kind != "json":
        # A merge patch's own kind and name only aim it.
        body = {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
        if isinstance(metadata := body.get("metadata"), dict):
            body["metadata"] = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
        shape = table().kinds.get(f"{document.api_version}/{document.kind}")
        result = json_merge(document.data, body) if kind == "merge" else strategic_merge(document.data, body, shape)
        if body.get("$patch") == "replace":
            identity = {key: document.metadata[key] for key in ("name", "namespace") if key in document.metadata}
            result = json_merge(
                {"apiVersion": document.api_version, "kind": document.kind, "metadata": identity}, result
            )
    else:
        raise RenderError(
            f"the patch is {describe(body)}", "write a map for a merge, or a list of operations for a JSON patch"
        )
    if not string(result, "kind") or not string(result, "apiVersion"):
        raise RenderError("the patch removes its `kind` or `apiVersion`", "leave those alone", subject=str(document))
    return dict(result)


def _as_kustomize_reads(data: Map, operation: Map) -> None:
    """Make the three allowances that kustomize makes beyond RFC 6902."""
    from jsonpointer import resolve_pointer

    parent, _, last = string(operation, "path").rpartition("/")
    if parent == "/metadata/annotations":
        ensure_map(data, "metadata", "annotations")
    if re.fullmatch("-[0-9]+", last):
        operation["path"] = f"{parent}/{len(resolve_pointer(data, parent)) + int(last) + (operation['op'] == 'add')}"
    elif operation["op"] == "replace" and not re.fullmatch("[0-9]+|-", last):
        operation["op"] = "add"


def _json_patch(document: Document, operations: list[Any]) -> Any:
    import jsonpatch
    from jsonpointer import JsonPointerException

    data = clone(document.data)
    for number, operation in enumerate(clone(operations), 1):
        verb, path = string(operation, "op"), string(operation, "path")
        try:
            _as_kustomize_reads(data, operation)
            data = jsonpatch.apply_patch(data, [operation], in_place=True)
        except jsonpatch.JsonPatchTestFailed:
            cause, fix = "fails", "update the patch to the object as it is now"
        except (jsonpatch.InvalidJsonPatch, TypeError, AttributeError, ValueError):
            cause, fix = ("is malformed", "give it an `op`, a `path` that starts with /, and a `value` or `from`")
        except (jsonpatch.JsonPatchException, JsonPointerException, LookupError):
            # The library's own message prints the object, Secrets included.
            source = f" or {dig(operation, 'from')}" if dig(operation, "from") else ""
            cause, fix = (f"finds nothing at that path{source}", "add the parent first; write ~1 for a / inside a key")
        else:
            continue
        raise RenderError(f"operation {number} of the patch ({verb} {path}) {cause}", fix, subject=str(document))
    return data
