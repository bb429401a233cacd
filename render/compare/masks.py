"""Fields whose values are kept out of comparisons and golden files: those the user masks, and Secrets'."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from render.errors import RenderError
from render.fields import Map, dig, mapping
from render.kube.document import Document
from render.kube.kinds import is_built_in
from render.kube.workloads import templates

MASKED = "<masked>"

_AIM = re.compile(r"([A-Z]\w*)(?:/([^:]+))?: *(.*)")
_STEP = re.compile(r"""\.?(?:\["([^"]*)"\]|\['([^']*)'\]|\[([^\]]+)\]|"([^"]*)"|((?:\\.|[^.\[\]"\\])+))""")
_PUBLIC_SECRET_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")

Field = tuple[Any, Any]
"""A map or list, and a key in it."""


class Mask(NamedTuple):
    kind: str
    name: str
    steps: list[str]


def parse(texts: Iterable[str]) -> list[Mask]:
    """`[KIND[/NAME]:]PATH`, as in `Deployment:containers[*].image` or `**.labels["helm.sh/chart"]`."""
    masks = []
    for text in texts:
        kind, name, path = aim.groups("") if (aim := _AIM.fullmatch(text)) else ("", "", text)
        found = list(_STEP.finditer(path))
        if not found or "".join(step[0] for step in found) != path:
            raise RenderError(
                f"cannot read the mask {text!r}", 'write a path such as metadata.labels["app.kubernetes.io/version"]'
            )
        masks.append(Mask(kind, name, [(step[step.lastindex or 0]).replace("\\.", ".") for step in found]))
    return masks


def masked(document: Document, masks: list[Mask], *, secrets: bool = False) -> Document:
    """A copy with the fields masked, or the document itself if it has none of them."""
    masks = [
        mask for mask in masks if mask.kind in ("", document.kind) and fnmatchcase(document.name, mask.name or "*")
    ]

    def fields(document: Document) -> Iterator[Field]:
        if secrets:
            yield from secret_fields(document)
        # A path may start at the pod's spec, as those in a report do.
        found = templates(document) if masks and document.kind != "MachineConfig" else ()
        pods = [mapping(template, "spec") for template, _ in found]
        for mask in masks:
            for root in (document.data, *pods):
                yield from _find(root, mask.steps)

    if not any(fields(document)):
        return document
    copy = Document(document.copy().data, document.source, ("",))  # Without its comments, which may quote a value.
    identity: Map = {key: copy.metadata[key] for key in ("name", "namespace") if key in copy.metadata}
    for holder, key in list(fields(copy)):
        if holder is not copy.data or key not in ("apiVersion", "kind", "metadata"):
            holder[key] = MASKED
    copy.metadata.update(identity)
    return copy


def secret_fields(document: Document) -> Iterator[Field]:
    """The values of a Secret, or of the Secrets inside a custom resource such as an OpenShift Template."""
    if document.kind == "Secret":
        yield from _values_of(document.data)
    elif not is_built_in(document.group) or document.kind == "Template":
        for holder, key in _find(document.data, ["**", "kind"]):
            if holder[key] == "Secret" and holder.keys() & {"data", "stringData"}:
                yield from _values_of(holder)


def _values_of(secret: Map) -> Iterator[Field]:
    for field in secret.keys() - _PUBLIC_SECRET_FIELDS:
        value = secret[field]
        yield from (
            ((value, key) for key in value) if isinstance(value, dict) else [(secret, field)] * (value is not None)
        )
    annotations = mapping(secret, "metadata", "annotations")
    # kubectl and kapp keep a copy of the whole object in an annotation.
    yield from ((annotations, key) for key in annotations if key.endswith(("last-applied-configuration", "/original")))


def _find(node: Any, steps: list[str]) -> Iterator[Field]:
    if not isinstance(node, dict | list):
        return
    step, rest = steps[0], steps[1:]
    keys: list[Any] = list(node if isinstance(node, dict) else range(len(node)))
    if step == "**" and rest:
        yield from _find(node, rest)
        for key in keys:
            yield from _find(node[key], steps)
        return
    for key in keys:
        labels = [key] if isinstance(node, dict) else [str(key), str(dig(node[key], "name"))]
        length = labels[0].count(".") + 1  # A key with dots in it need not be quoted.
        if any(fnmatchcase(label, step) for label in labels):
            yield from _find(node[key], rest) if rest else [(node, key)]
        elif length > 1 and ".".join(steps[:length]) == key:
            yield from _find(node[key], steps[length:]) if steps[length:] else [(node, key)]
