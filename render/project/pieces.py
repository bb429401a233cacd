"""Settings that come in pieces, each of which remembers where it was written."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from render import settings
from render.errors import Position, RenderError
from render.fields import FieldPath, Map, dig
from render.project.settings import StepSettings
from render.yamlio.source import Source


class Folder(Struct, frozen=True):
    """What the paths in some settings are relative to."""

    path: Path = Path()
    resolve: Callable[[Path, str], Path] = operator.truediv
    """For an old revision, this keeps every path inside it."""

    def __truediv__(self, name: str) -> Path:
        return self.resolve(self.path, name)

    def glob(self, pattern: str) -> list[Path]:
        import glob

        path = self / pattern
        inside = str(path.relative_to(self.path) if path.is_relative_to(self.path) else path)
        trailing_slash = "/" if pattern.endswith("/") else ""
        return [
            self.path / each for each in sorted(glob.glob(inside + trailing_slash, root_dir=self.path, recursive=True))
        ]


_WORKING_FOLDER = Folder()


class Piece(Struct, frozen=True):
    """One map of settings: the top of a file, a target, or the options of a command."""

    settings: StepSettings
    raw: Map
    """As the YAML reader gave it."""
    source: Source | None = None
    path: FieldPath = ()
    folder: Folder = _WORKING_FOLDER

    @classmethod
    def read(
        cls,
        raw: Any,
        kind: type[StepSettings],
        source: Source | None = None,
        path: FieldPath = (),
        folder: Folder = _WORKING_FOLDER,
    ) -> Piece:
        def locate(inner: FieldPath) -> Position | None:
            return source.position((*path, *inner)) if source else None

        raw = {} if raw is None else raw
        # Values are read from `raw`, where numbers keep their spelling.
        has_values = isinstance(raw, dict) and isinstance(raw.get("values"), dict)
        return cls(
            settings.convert({**raw, "values": {}} if has_values else raw, kind, locate), raw, source, path, folder
        )

    def position(self, *path: str | int) -> Position | None:
        return self.source.position((*self.path, *path)) if self.source else None


class Item(NamedTuple):
    """One setting, or one entry of a list of them."""

    value: Any
    piece: Piece
    path: FieldPath

    def position(self) -> Position | None:
        return self.piece.position(*self.path)

    def raw(self, *path: str | int) -> Any:
        return dig(self.piece.raw, *self.path, *path)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """An error that knows no position of its own is blamed on this setting."""
        try:
            yield
        except RenderError as error:
            raise error.located(error.at or self.position()) from None


class Composed:
    """Pieces laid over one another: maps merge, lists add up, and otherwise the later one wins.

    Of the `defaults`, the last with a key counts, and only if no piece has it.
    `overrides` come last, and hide no default.
    """

    def __init__(self, pieces: list[Piece], defaults: Sequence[Piece] = (), overrides: Piece | None = None) -> None:
        self.pieces, self.defaults, self.overrides = pieces, defaults, overrides

    def having(self, key: str) -> list[Item]:
        pieces = [piece for piece in self.pieces if key in piece.raw]
        if not pieces:
            pieces = [piece for piece in self.defaults if key in piece.raw][-1:]
        if self.overrides and key in self.overrides.raw:
            pieces.append(self.overrides)
        return [Item(_value_of(piece.settings, key), piece, (key,)) for piece in pieces]

    def written_keys(self) -> set[str]:
        return {key for piece in (*self.pieces, *self.defaults, self.overrides) if piece for key in piece.raw}

    def setting(self, key: str) -> Item:
        """Its value is None if no piece has it."""
        found = self.having(key)
        return found[-1] if found else Item(None, self.pieces[-1], ())

    def entries(self, key: str) -> list[Item]:
        return [
            Item(value, each.piece, (key, index)) for each in self.having(key) for index, value in enumerate(each.value)
        ]

    def values_of(self, key: str) -> list[Any]:
        return [each.value for each in self.entries(key)]

    def merged(self, key: str) -> Map:
        return {name: value for each in self.having(key) for name, value in each.value.items()}

    def path(self, key: str) -> Path | None:
        value, piece, _ = self.setting(key)
        return piece.folder / value if value else None


def _value_of(struct: StepSettings, key: str) -> Any:
    return getattr(struct, struct.__struct_fields__[struct.__struct_encode_fields__.index(key)])
