"""Fields that the user keeps out of comparisons and golden files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct

from render.errors import RenderError
from render.fields import Field, Map, clone, dig, mapping
from render.kube.document import Document
from render.kube.workloads import templates
from render.patterns import lazy
from render.secrets.forms import MASKED

_AIM = lazy(r"([A-Z]\w*)(?:/([^:]+))?: *(.*)")
_STEP = lazy(r"""\.?(?:\["([^"]*)"\]|\['([^']*)'\]|\[([^\]]+)\]|"([^"]*)"|((?:\\.|[^.\[\]"\\])+))""")


class Mask(Struct, frozen=True):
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


def masked(document: Document, masks: list[Mask]) -> Document:
    """A copy with the fields masked, or the document itself if it has none of them."""
    masks = [
        mask for mask in masks if mask.kind in ("", document.kind) and fnmatchcase(document.name, mask.name or "*")
    ]

    def fields(document: Document) -> Iterator[Field]:
        # A path may start at the pod's spec, as those in a report do.
        found = templates(document) if masks and document.kind != "MachineConfig" else ()
        pods = [mapping(template, "spec") for template, _ in found]
        for mask in masks:
            for root in (document.data, *pods):
                yield from _find(root, mask.steps)

    if not any(fields(document)):
        return document
    copy = document.derive(clone(document.data))  # Without its comments, which may quote a value.
    identity: Map = {key: copy.metadata[key] for key in ("name", "namespace") if key in copy.metadata}
    for holder, key in list(fields(copy)):
        if holder is not copy.data or key not in ("apiVersion", "kind", "metadata"):
            holder[key] = MASKED
    copy.metadata.update(identity)
    return copy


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
        length = str(key).count(".") + 1  # A key with dots in it need not be quoted.
        if any(fnmatchcase(label, step) for label in labels):
            yield from _find(node[key], rest) if rest else [(node, key)]
        elif length > 1 and ".".join(steps[:length]) == key:
            yield from _find(node[key], steps[length:]) if steps[length:] else [(node, key)]
