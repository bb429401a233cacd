"""A target's values: layers merged in order, each remembering where it was written."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from render import settings
from render.errors import Position, RenderError, closest
from render.fields import FieldPath, Map, dig, format_path, merge_into
from render.options.sections import Section
from render.yamlio.scalars import plain
from render.yamlio.source import Source

_FOR_ANCHORS = "x-"


class Layer(NamedTuple):
    data: Map
    source: Source | None = None
    path: FieldPath = ()
    """Where `data` stands in `source`."""
    section: Section | None = None
    """None for an assignment."""
    users: int = 1
    """How many targets get it."""
    is_assignment: bool = False
    reads: frozenset[tuple[str, ...]] = frozenset()
    """For a template of values, those that it may read."""
    decrypted: tuple[tuple[FieldPath, str], ...] = ()
    """The values that SOPS decrypted, each with its path."""


class Unread(NamedTuple):
    """A value that no source of one target reads. That counts only if it holds for all the value's `users`."""

    cause: str
    fix: str
    at: Position | None
    users: int
    is_mistake: bool
    """Otherwise it is only left over, beside others that a template or chart does read."""

    def __str__(self) -> str:
        return f"{self.at}: {self.cause}" if self.at else self.cause


class Values:
    """Maps merge key by key, and anything else is replaced by the later layer."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = list(layers)
        self.data: Map = {}
        for layer in self.layers:
            merge_into(self.data, layer.data)

    def position(self, path: FieldPath) -> Position | None:
        layer = self._setter(path)
        return layer.source.position((*layer.path, *path)) if layer and layer.source else None

    def is_decrypted(self, path: FieldPath) -> bool:
        layer = self._setter(path)
        return layer is not None and any(each[: len(path)] == path for each, _ in layer.decrypted)

    def folder(self, *path: str) -> Path:
        """What a path in this value is relative to: the file that sets it, or else the working folder."""
        layer = self._setter(path)
        return Path(layer.source.file).parent if layer and layer.source else Path()

    def unread(self, reads: set[tuple[str, ...]], has_reader: bool) -> Iterator[Unread]:
        """`reads` are the paths that are read, each with all that lies below it.

        `has_reader` says that a template or a chart is given the values.
        """
        if () in reads:
            return
        on_the_way = {path[:length] for path in reads for length in range(len(path))}

        def below(data: Map, parent: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
            for key, value in data.items():
                path = (*parent, key)
                if path in reads or key.startswith(_FOR_ANCHORS):
                    continue
                if path not in on_the_way:
                    yield path
                elif isinstance(value, dict):
                    yield from below(value, path)

        for layer in self.layers:
            for *parent, key in below(layer.data, ()):
                siblings = {path[-1] for path in reads | on_the_way if path and list(path[:-1]) == parent}
                meant = closest(key, siblings, 0.6 if not has_reader or layer.is_assignment else 0.7)
                # With the right key set as well, a like one is no misspelling.
                is_misspelt = meant is not None and dig(layer.data, *parent, meant) is None
                is_mistake = is_misspelt or layer.is_assignment or not has_reader
                fix = f"did you mean {meant!r}?" if meant else "remove it, or pass it to the source that it is for"
                at = layer.source.position((*layer.path, *parent, key)) if layer.source else None
                yield Unread(
                    f"no source reads the value `{format_path((*parent, key))}`", fix, at, layer.users, is_mistake
                )

    def _setter(self, path: FieldPath) -> Layer | None:
        def has_it(layer: Layer) -> bool:
            holder = dig(layer.data, *path[:-1])
            return dig(layer.data, *path) is not None or (
                bool(path) and isinstance(holder, dict) and path[-1] in holder
            )

        return next(filter(has_it, reversed(self.layers)), None)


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
        data, _ = settings.load(f"value: {text}", f"--set {path}")
        value = data["value"]
    for key in reversed(keys):
        value = {key: value}
    plain(value)  # Refuses a path that is nested too deeply.
    return Layer(value, is_assignment=True)
