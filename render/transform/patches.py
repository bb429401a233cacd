"""Aiming patches at objects, and applying them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal

from msgspec import Struct

from render.errors import Position, RenderError, suggest
from render.fields import Map, clone, describe, dig, ensure_map, same, string
from render.kube.document import Document
from render.kube.schema.shapes import Schemas
from render.kube.selectors import label_text, matches
from render.settings import Settings
from render.transform.merge import is_deletion, json_merge, strategic_merge

_LITERAL = re.compile(r"(?:[\w:-]|\\\.)+")
_TERM = re.compile(r"\s*(?:(!?)([\w./-]+)\s*(?:(==?|!=)\s*([\w./-]*)|\s(in|notin)\s*\(([^)]*)\))?)\s*(?:,|$)")


class Aim(Settings):
    """Which objects a patch is for. As in kustomize, the names are regular expressions."""

    kind: str = ""
    name: str = ""
    namespace: str = ""
    group: str = ""
    version: str = ""
    labels: dict[str, str] = {}
    label_selector: str = ""
    annotation_selector: str = ""


class PatchSettings(Settings):
    """A patch in a file (`path`) or in place (`patch`). A list is a JSON patch; a map is a strategic merge."""

    path: str = ""
    patch: str | dict[str, Any] | list[Any] | None = None
    target: Aim | None = None
    type: Literal["strategic", "merge", "json"] | None = None


class Patch(Struct, frozen=True):
    body: Any
    settings: PatchSettings
    where: Callable[[], Position | None]


class Patcher:
    """Applies patches to the sources' objects, and later to those that `protect` adds."""

    def __init__(self, patches: Iterable[Patch], documents: list[Document]) -> None:
        self._patches = list(patches)
        self._schemas = Schemas(each for each in documents if each.kind == "CustomResourceDefinition")
        self._unmatched = dict(enumerate(self._patches))
        self._seen: list[Document] = []

    def apply(self, documents: list[Document]) -> list[Document]:
        """Edit the documents, and return those that no patch deleted."""
        if not self._patches:
            return documents
        self._seen += documents
        index = _Index(documents)
        deleted: set[Document] = set()
        for number, patch in enumerate(self._patches):
            try:
                aim = _aim_of(patch)
                for document in _select(index.candidates(aim), aim):
                    if document in deleted:
                        continue
                    self._unmatched.pop(number, None)
                    if is_deletion(patch.body):
                        deleted.add(document)
                    elif not same(patched := _patched(document, patch, self._schemas), document.data):
                        document.replace(patched)
                        index.add(document)
            except RenderError as error:
                raise error.located(patch.where()) from None
        return [document for document in documents if document not in deleted]

    def refuse_unmatched(self, except_kinds: Collection[str] = ()) -> None:
        """`except_kinds` are those of which objects may yet be added."""
        for patch in self._unmatched.values():
            aim = _aim_of(patch)
            if any(re.fullmatch(aim.kind or ".*", kind) for kind in except_kinds):
                continue
            names = {each.name for each in self._seen if aim.kind in ("", each.kind)}
            fix = "check its `target`" if aim.name in names or not aim.name else suggest(aim.name, names)
            raise RenderError(f"the patch for {_describe(aim)} matches no object", fix, patch.where())


class _Index:
    """Documents by name, namespace and label, so that a patch need not be held against every one."""

    def __init__(self, documents: list[Document]) -> None:
        self._documents = documents
        self._having: dict[tuple[str, str], dict[Document, None]] = defaultdict(dict)
        for document in documents:
            self.add(document)

    def add(self, document: Document) -> None:
        labels = ((key, label_text(value)) for key, value in document.labels.items())
        for fact in (("(name)", document.name), ("(namespace)", document.namespace or "default"), *labels):
            self._having[fact][document] = None

    def candidates(self, aim: Aim) -> list[Document]:
        facts = list(aim.labels.items())
        for term in _requirements(aim.label_selector):
            if term["operator"] == "In" and len(term["values"]) == 1:
                facts.append((term["key"], term["values"][0]))
        for field_name, pattern in (("(name)", aim.name), ("(namespace)", aim.namespace)):
            if _LITERAL.fullmatch(pattern):
                facts.append((field_name, pattern.replace("\\", "")))
        having = sorted((self._having[fact] for fact in facts), key=len)
        return list(having[0]) if having else self._documents


def _describe(aim: Aim) -> str:
    labels = ",".join(f"{key}={value}" for key, value in aim.labels.items())
    place = aim.namespace and f"in {aim.namespace}"
    return (
        " ".join(filter(None, (aim.kind, aim.name.replace("\\", ""), place, labels, aim.label_selector)))
        or "everything"
    )


def _aim_of(patch: Patch) -> Aim:
    if patch.settings.target:
        return patch.settings.target
    body = patch.body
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
        re.compile(aim.kind)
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


def _patched(document: Document, patch: Patch, schemas: Schemas) -> Map:
    body, kind = patch.body, patch.settings.type
    if isinstance(body, list) and kind in (None, "json"):
        result = _json_patch(document, body)
    elif isinstance(body, dict) and kind != "json":
        # A merge patch's own kind and name only aim it.
        body = {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
        if isinstance(metadata := body.get("metadata"), dict):
            body["metadata"] = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
        shape = schemas.shape(document)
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
        length = len(resolve_pointer(data, parent))
        if operation["op"] == "add":
            length += 1  # -1 appends.
        operation["path"] = f"{parent}/{length + int(last)}"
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
