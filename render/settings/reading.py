"""The base of every struct of settings, and filling one from a file."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from render.errors import Position, RenderError
from render.fields import FieldPath, Map, describe, format_path
from render.yamlio.scalars import plain
from render.yamlio.source import Source
from render.yamlio.split import load_all

T = TypeVar("T")
Locate = Callable[[FieldPath], Position | None]


class Settings(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    """The base of every struct that users write: keys in camelCase, and no unknown ones."""


def load(text: str, file: str) -> tuple[Map, Source]:
    """The one map that a settings file holds."""
    return only_map(list(load_all(text, file, settings=True)), file)


def only_map(documents: list[tuple[Any, Source]], file: str) -> tuple[Map, Source]:
    data, source = documents[0] if documents else ({}, Source("", file))
    if len(documents) > 1:
        raise RenderError("holds a second document", "merge the two", documents[1][1].position())
    if not isinstance(data, dict):
        raise RenderError(f"holds {describe(data)}", "write a map of keys and values", source.position())
    return data, source


def refuse_duplicates(source: Source) -> None:
    for path, first, again in source.duplicates():
        raise RenderError(f"`{format_path(path)}` is already set at line {first.line}", "keep one", again)


def convert(data: Any, kind: type[T], locate: Locate = lambda path: None) -> T:
    """`data` as a `kind`. A key that is left empty counts as absent, and a number may stand for its text."""
    with suppress(msgspec.ValidationError, RenderError):
        return msgspec.convert(plain(data), kind)
    from render.settings.lenient import Lenient  # Slower, and only needed to mend the data or to name its fault.

    return Lenient(locate).convert(data, kind)
