"""Between text and a list of documents."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from render.errors import Position, RenderError
from render.fields import FieldPath, describe, string
from render.kube.deferred import read_header
from render.kube.document import Document
from render.kube.kinds import apply_rank
from render.yamlio.reader import Reader
from render.yamlio.source import SLOT, Slots, Source
from render.yamlio.split import json_values, split

_STARTS_DOCUMENT = re.compile(r"^---", re.MULTILINE)
_HELM_STATUS = r"(?m)^Pulled: \S+\n(?:Digest: sha256:[0-9a-f]+\n)?"


def parse(
    text: str, file: str, slots: Slots | None = None, *, skip_others: bool = False, seen: dict[str, bytes] | None = None
) -> list[Document]:
    """The objects in a YAML or JSON file, with Lists flattened.

    `skip_others` passes over documents that are not Kubernetes objects, as a folder may hold some.
    Texts that have many documents in common are parsed faster if they share one `seen`.
    """
    documents: list[Document] = []
    read = Reader().read if seen is None else partial(Reader().read_once, seen)
    chunks, trail = split(_without_helm_status(text), file, slots)
    for lead, source in chunks:
        has_values = slots is not None and SLOT in source.text
        if not has_values and (deferred := read_header(source)):
            found = [deferred]
        elif not has_values and (values := json_values(source)):
            found = [item for data, part in values for item in objects(data, part, skip_others=skip_others)]
        else:
            found = list(objects(read(source), source, skip_others=skip_others, verbatim=not has_values))
        if found:
            found[0].lead = lead
        documents += found
    if documents:
        documents[-1].trail = trail
    return documents


def parse_source(text: str, file: str, *, in_folder: bool = False) -> list[Document]:
    """`parse`, for a file that is meant to hold objects. An empty one is most often what a failed command left."""
    documents = parse(text, file, skip_others=in_folder)
    if not text.strip() or not (documents or in_folder):
        raise RenderError("holds no objects", "check what wrote it, or stop naming it", Position(file))
    return documents


def _without_helm_status(text: str) -> str:
    """Some versions of helm print what they pulled among the manifests. Blank lines keep the line numbers."""
    if "Pulled: " not in text:
        return text
    return re.sub(_HELM_STATUS, lambda found: "\n" * found[0].count("\n"), text)


def refuse_run_together(source: Source, path: FieldPath = ()) -> None:
    """Two objects with nothing between them read as one map, in which the second silently replaces the first."""
    repeated = source.repeated_in(path)
    if "kind" in repeated and ("metadata" in repeated or "apiVersion" in repeated):
        fix = "start the second with `- `" if path else "put `---` between them"
        raise RenderError("two objects run together", fix, min(repeated.values()))


def objects(
    data: Any, source: Source, path: FieldPath = (), *, skip_others: bool = False, verbatim: bool = False
) -> Iterator[Document]:
    """The objects in one parsed document: itself, or the items of a List."""
    kind = string(data, "kind")
    if data is None or data == {}:
        return
    if source.repeats_keys:
        refuse_run_together(source, path)
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from objects(item, source, (*path, index), skip_others=skip_others)
    elif kind.endswith("List") and (kind == "List" or "items" in data):
        if not isinstance(items := data.get("items") or [], list):
            raise RenderError(f"the items of a {kind} are {describe(items)}", "make them a list", source.position(path))
        for item in items:
            if isinstance(item, dict) and kind != "List":  # The API leaves these out of a typed list's items.
                item.setdefault("apiVersion", data.get("apiVersion"))
                item.setdefault("kind", kind.removesuffix("List"))
        yield from objects(items, source, (*path, "items"))
    elif skip_others and not _resembles_object(data):
        return
    elif kind and string(data, "apiVersion"):
        yield Document(data, source, path, verbatim=verbatim)
    else:
        lacks = "apiVersion" if kind else "kind"
        cause = f"has no `{lacks}`" if isinstance(data, dict) else f"is {describe(data)}"
        fix = "give it `apiVersion` and `kind`, or keep it apart from the manifests"
        raise RenderError(f"a document {cause}, so it is not a Kubernetes object", fix, source.position(path))


def _resembles_object(data: Any) -> bool:
    if not isinstance(data, dict) or string(data, "apiVersion").startswith("kustomize.config.k8s.io/"):
        return False
    keys = {key.lower() for key in data}
    is_left_by_a_failed_command = keys == {"error"}
    return is_left_by_a_failed_command or len(keys & {"apiversion", "kind", "metadata"}) >= 2


def in_apply_order(documents: Iterable[Document]) -> list[Document]:
    return sorted(documents, key=lambda document: apply_rank(document.group, document.kind))


def to_yaml(documents: Iterable[Document], *, keep_layout: bool = False) -> str:
    """One stream. `keep_layout` also keeps the markers and comments between the documents."""
    parts: list[str] = []
    for document in documents:
        lead, text = document.lead if keep_layout else "---\n", document.to_yaml()
        if lead.endswith((" ", "\t")):
            lead = lead.rstrip() + "\n"
        # kubectl takes a stream that opens with a brace for JSON.
        if (parts or text.lstrip().startswith("{")) and not _STARTS_DOCUMENT.search(lead):
            lead += "---\n"
        parts += (lead, text, document.trail if keep_layout else "")
    return "".join(parts)
