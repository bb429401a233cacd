"""Settings that come in sections, each of which remembers where it was written."""

from __future__ import annotations

import glob
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from render import settings
from render.errors import Position, RenderError
from render.fields import FieldPath, Map, dig
from render.options.keys import StepSettings
from render.yamlio.source import Source

T = TypeVar("T")


class Folder(Struct, frozen=True):
    """What the paths in some settings are relative to."""

    path: Path = Path()
    resolve: Callable[[Path, str], Path] = operator.truediv
    """For an old revision, this keeps every path inside it."""

    def __truediv__(self, name: str) -> Path:
        return self.resolve(self.path, name)

    def glob(self, pattern: str) -> list[Path]:

        path = self / pattern
        inside = str(path.relative_to(self.path) if path.is_relative_to(self.path) else path)
        trailing_slash = "/" if pattern.endswith("/") else ""
        return [
            self.path / each for each in sorted(glob.glob(inside + trailing_slash, root_dir=self.path, recursive=True))
        ]


_WORKING_FOLDER = Folder()


class Section(Struct, frozen=True):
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
    ) -> Section:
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
    section: Section
    path: FieldPath

    def position(self) -> Position | None:
        return self.section.position(*self.path)

    def raw(self, *path: str | int) -> Any:
        return dig(self.section.raw, *self.path, *path)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """An error that knows no position of its own is blamed on this setting."""
        try:
            yield
        except RenderError as error:
            raise error.located(error.at or self.position()) from None


class Composed:
    """Sections laid over one another: maps merge, lists add up, and otherwise the later one wins.

    Of the `defaults`, the last with a key counts, and only if no section has it.
    `overrides` come last, and hide no default.
    """

    def __init__(
        self, sections: list[Section], defaults: Sequence[Section] = (), overrides: Sequence[Section] = ()
    ) -> None:
        self.sections, self.defaults, self.overrides = sections, defaults, overrides

    def having(self, key: str) -> list[Item]:
        sections = [section for section in self.sections if key in section.raw]
        if not sections:
            sections = [section for section in self.defaults if key in section.raw][-1:]
        sections += [section for section in self.overrides if key in section.raw]
        return [Item(_value_of(section.settings, key), section, (key,)) for section in sections]

    def written_keys(self) -> set[str]:
        return {key for section in (*self.sections, *self.defaults, *self.overrides) for key in section.raw}

    def setting(self, key: str) -> Item:
        """Its value is None if no section has it."""
        found = self.having(key)
        return found[-1] if found else Item(None, self.sections[-1], ())

    def entries(self, key: str) -> list[Item]:
        return [
            Item(value, each.section, (key, index))
            for each in self.having(key)
            for index, value in enumerate(each.value)
        ]

    def paths(self, key: str) -> list[Path]:
        """Of a key that takes one path or a list."""
        listed = ((each, [each.value] if isinstance(each.value, str) else each.value) for each in self.having(key))
        return [item.section.folder / name for item, names in listed for name in names]

    def values_of(self, key: str) -> list[Any]:
        return [each.value for each in self.entries(key)]

    def parsed(self, key: str, parse: Callable[[Any], T]) -> list[T]:
        """A list's entries, each through `parse`. Its error gets the entry's position."""
        found = []
        for item in self.entries(key):
            with item.blaming():
                found.append(parse(item.value))
        return found

    def merged(self, key: str) -> Map:
        return {name: value for each in self.having(key) for name, value in each.value.items()}

    def path(self, key: str) -> Path | None:
        value, section, _ = self.setting(key)
        return section.folder / value if value else None


def _value_of(struct: StepSettings, key: str) -> Any:
    return getattr(struct, struct.__struct_fields__[struct.__struct_encode_fields__.index(key)])
