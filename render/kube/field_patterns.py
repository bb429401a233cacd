"""How users name fields, in `mask` and `imageFields` alike: `[KIND[/NAME]:]PATH`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct

from render.errors import RenderError
from render.fields import Field, dig, keys_of, mapping
from render.kube.document import Document
from render.kube.workloads import templates

_OBJECT = r"([A-Z]\w*)(?:/([^:]+))?: *(.*)"
_STEP = r"""\.?(?:\["([^"]*)"\]|\['([^']*)'\]|\[([^\]\["'?=]+)\]|"([^"]*)"|((?:\\.|[^.\[\]"\\\s{}])+))"""
_OTHER_SYNTAX = r"[$/]|[^\[\"']*:|.*\[-[0-9]"
"""JSONPath, a JSON pointer, a kind in another form, or an index from the end. Each would match nothing."""


class FieldPattern(Struct, frozen=True):
    kind: str
    name: str
    steps: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> FieldPattern:
        kind, name, path = found.groups("") if (found := re.fullmatch(_OBJECT, text)) else ("", "", text)
        steps = list(re.finditer(_STEP, path))
        if not steps or "".join(step[0] for step in steps) != path or re.match(_OTHER_SYNTAX, path):
            fix = 'write [Kind:]PATH, as in Backup:spec.agents[*].ref or metadata.labels["example.com/version"]'
            raise RenderError(f"cannot read the field path {text!r}", fix)
        return cls(kind, name, tuple(step[step.lastindex or 0].replace("\\.", ".") for step in steps))

    def fields_of(self, document: Document) -> Iterator[Field]:
        """A path may also start at a pod's spec, as those in a diff do."""
        if self.kind in ("", document.kind) and fnmatchcase(document.name, self.name or "*"):
            yield from _find(document.data, self.steps)
            if document.kind != "MachineConfig":  # Its pods are copies.
                for template, _ in templates(document):
                    yield from _find(mapping(template, "spec"), self.steps)


def _find(node: Any, steps: tuple[str, ...]) -> Iterator[Field]:
    step, rest = steps[0], steps[1:]
    if step == "**" and rest:
        yield from _find(node, rest)
        for key in keys_of(node):
            yield from _find(node[key], steps)
        return
    for key in keys_of(node):
        labels = [key] if isinstance(node, dict) else [str(key), str(dig(node[key], "name"))]
        length = str(key).count(".") + 1  # A key with dots in it need not be quoted.
        if any(fnmatchcase(label, step) for label in labels):
            yield from _find(node[key], rest) if rest else [(node, key)]
        elif length > 1 and ".".join(steps[:length]) == key:
            yield from _find(node[key], steps[length:]) if steps[length:] else [(node, key)]
