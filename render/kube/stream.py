"""Between text and a list of documents."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from render.errors import RenderError
from render.fields import FieldPath, describe, string
from render.kube.document import Document
from render.kube.kinds import apply_rank
from render.limits import MAX_DEPTH
from render.yamlio.reader import Reader, check_syntax
from render.yamlio.source import SLOT, Slots, Source
from render.yamlio.split import json_values, split

_FIELD_END = re.compile(r"\n[^ \n#]")
_STARTS_DOCUMENT = re.compile(r"^---", re.MULTILINE)
_ANCHOR = re.compile(r"&(?<=[-:\[,] &)")
_NESTED_DASHES = re.compile(r"-(?: -){8}")
_MOST_BRACKETS = 5000


def parse(text: str, file: str, slots: Slots | None = None, *, skip_others: bool = False) -> list[Document]:
    """The objects in a YAML or JSON file, with Lists flattened.

    `skip_others` passes over documents that are not Kubernetes objects, as a folder may hold some.
    """
    documents: list[Document] = []
    reader = Reader()
    chunks, trail = split(text, file, slots)
    for lead, source in chunks:
        filled = slots is not None and SLOT in source.text
        if not filled and (deferred := _defer(source)):
            found = [deferred]
        elif not filled and (values := json_values(source)):
            found = [item for data, part in values for item in objects(data, part, skip_others=skip_others)]
        else:
            found = list(objects(reader.read(source), source, skip_others=skip_others))
            if len(found) == 1 and not found[0].path:
                found[0].verbatim = not filled
        if found:
            found[0].lead = lead
        documents += found
    if documents:
        documents[-1].trail = trail
    return documents


def objects(data: Any, source: Source, path: FieldPath = (), *, skip_others: bool = False) -> Iterator[Document]:
    """The objects in one parsed document: itself, or the items of a List."""
    kind = string(data, "kind")
    if data is None or data == {}:
        return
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
        yield Document(data, source, path)
    else:
        lacks = "apiVersion" if kind else "kind"
        cause = f"has no `{lacks}`" if isinstance(data, dict) else f"is {describe(data)}"
        fix = "give it `apiVersion` and `kind`, or keep it apart from the manifests"
        raise RenderError(f"a document {cause}, so it is not a Kubernetes object", fix, source.position(path))


def _resembles_object(data: Any) -> bool:
    if not isinstance(data, dict) or string(data, "apiVersion").startswith("kustomize.config.k8s.io/"):
        return False
    return sum(key in data for key in ("apiVersion", "kind", "metadata")) >= 2


def _defer(source: Source) -> Document | None:
    """A CRD with only its header read. CRDs are most of a release's bytes, and few steps look inside."""
    if "kind: CustomResourceDefinition\n" not in source.text:
        return None
    text, header = "\n" + source.text, ""
    if _may_pass_a_limit(text):
        return None
    for key in ("\napiVersion:", "\nkind:", "\nmetadata:"):
        if (start := text.rfind(key)) < 0:
            return None
        end = _FIELD_END.search(text, start + 1)
        header += text[start : end.start() if end else None]
    with suppress(RenderError):  # A header that does not stand alone, or broken YAML: read it in full.
        check_syntax(source)
        document = Document(Reader().read(Source(header + "\n", source.file)), source, verbatim=True)
        document.deferred = True
        return document if document.kind == "CustomResourceDefinition" and document.api_version else None
    return None


def _may_pass_a_limit(text: str) -> bool:
    """Quick signs of aliases or deep nesting. Only the reader enforces their limits."""
    if text.count("[") + text.count("{") > _MOST_BRACKETS or " " * MAX_DEPTH in text:
        return True
    return bool(("&" in text and _ANCHOR.search(text)) or _NESTED_DASHES.search(text))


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
