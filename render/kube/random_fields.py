"""The parts of an object that a chart makes anew on each run, such as a password or a certificate.

They are found by comparing two runs, and remembered by their key and their text. So they are still known after
patches and proxies have moved them about.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from render.fields import FieldPath, clone, unequal
from render.kube import ignition
from render.kube.document import Document, RandomPart
from render.yamlio.scalars import as_text

RANDOM = "<random>"
_NAME = ("metadata", "name")
_PEM_OR_LINE = r"(?s)[^\n]*-----BEGIN .*?-----END [^\n]*\n?|[^\n]*\n|[^\n]+"


def mark(documents: list[Document], second_run: list[Document]) -> None:
    """Note in each document what the second run gave differently. Even a name may, so the two pair up by position."""
    for document, again in zip(documents, second_run, strict=False):
        if document.kind == again.kind and document.source.text != again.source.text:
            document.random |= frozenset(_differing(document, again))


def _differing(one: Document, other: Document) -> Iterator[RandomPart]:
    for path, mine, theirs in unequal(one.data, other.data):
        if isinstance(mine, dict | list):
            continue
        stable = set(_parts(one, path, theirs))
        yield from ((_key_of(path), part) for part in _parts(one, path, mine) if part not in stable)


def steady(document: Document) -> Document:
    """A copy that is the same for every run; or the document itself, if nothing in it is random."""
    if not document.random:
        return document
    keys = {key for key, _ in document.random}

    def visit(node: Any, path: FieldPath) -> Any:
        if isinstance(node, dict):
            return {key: visit(value, (*path, key)) for key, value in node.items()}
        if isinstance(node, list):
            return [visit(value, (*path, index)) for index, value in enumerate(node)]
        return _steady_value(document, path, node) if _key_of(path) in keys else clone(node)

    return document.derive(visit(document.data, ()))


def _steady_value(document: Document, path: FieldPath, value: Any) -> Any:
    parts = _parts(document, path, value)
    kept: list[str] = []
    for is_random, run in groupby(parts, lambda part: (_key_of(path), part) in document.random):
        kept += [f"{RANDOM}\n"] if is_random else run
    if kept == parts:
        return value
    if len(kept) == 1 or path == _NAME:
        return "".join(kept).replace("\n", "")
    text = "".join(kept)
    return binascii.b2a_base64(text.encode(), newline=False).decode() if _is_base64(document, path) else text


def _parts(document: Document, path: FieldPath, value: Any) -> list[str]:
    """The lines of a file, with each key or certificate as one; or the words of a name. Any other value is one part."""
    text = as_text(value)
    if path == _NAME:
        return re.findall(r"-|[^-]+", text)
    if _is_base64(document, path):
        text = ignition.decode(f"data:;base64,{text}") or text
    return re.findall(_PEM_OR_LINE, text)


def _is_base64(document: Document, path: FieldPath) -> bool:
    return (document.kind, path[0]) in (("Secret", "data"), ("ConfigMap", "binaryData"))


def _key_of(path: FieldPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))
