"""A target's values: layers merged in order, each remembering where it was written."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from render import settings
from render.errors import Position, RenderError
from render.fields import FieldPath, Map, clone, dig
from render.system.files import PathLike, read_text
from render.yamlio.scalars import plain
from render.yamlio.source import Source


class Layer(NamedTuple):
    data: Map
    source: Source | None = None
    path: FieldPath = ()
    """Where `data` stands in `source`."""


class Values:
    """Maps merge key by key, and anything else is replaced by the later layer."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        self._layers = list(layers)
        self.data: Map = {}
        for layer in self._layers:
            _merge(self.data, layer.data)

    def position(self, path: FieldPath) -> Position | None:
        layer = self._setter(path)
        return layer.source.position((*layer.path, *path)) if layer and layer.source else None

    def folder(self, key: str) -> Path:
        """What a path in this value is relative to: the file that sets it, or else the working folder."""
        layer = self._setter((key,))
        return Path(layer.source.file).parent if layer and layer.source else Path()

    def _setter(self, path: FieldPath) -> Layer | None:
        return next((layer for layer in reversed(self._layers) if dig(layer.data, *path) is not None), None)


def _merge(base: Map, layer: Map) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            _merge(base[key], value)
        else:
            base[key] = clone(value)


def from_file(path: PathLike) -> Layer:
    data, source = settings.load(read_text(path), str(path))
    settings.refuse_duplicates(source)
    return Layer(data, source)


def from_assignment(assignment: str) -> Layer:
    r"""`a.b=c`, with `\.` for a dot in a key.

    As in Helm, only whole numbers, `true`, `false` and `null` are typed, so `1.30` and `no` stay strings.
    Text in brackets, braces or quotes is read as YAML.
    """
    path, equals, text = assignment.partition("=")
    keys = [key.replace("\\.", ".") for key in re.split(r"(?<!\\)\.", path)]
    if not equals or not all(keys):
        raise RenderError(
            f"--set {re.split('[: ]', path)[0]}... is not an assignment",
            "write --set key=value or --set outer.key=value",
        )
    if re.search(r"\[\d+\](\.|$)", path):
        raise RenderError(f"--set {path} names an item of a list", "set the whole list: --set 'key=[a, b]'")
    value: Any = text
    if re.fullmatch(r"""(?s)true|false|null|0|-?[1-9][0-9]{0,17}|\[.*\]|\{.*\}|".*"|'.*'""", text):
        value = settings.load(f"value: {text}", f"--set {path}")[0]["value"]
    for key in reversed(keys):
        value = {key: value}
    plain(value)  # Refuses a path that is nested too deeply.
    return Layer(value)
