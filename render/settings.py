"""Reading a file of settings into typed structs, with errors that name the line and the likely key."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, Map, describe, dig, format_path, mapping
from render.yamlio.scalars import as_text, plain
from render.yamlio.source import Source
from render.yamlio.split import load_all

T = TypeVar("T")
Locate = Callable[[FieldPath], Position | None]

_TYPE_WORDS = {
    "object": "a map",
    "array": "a list",
    "str": "a string",
    "int": "an integer",
    "bool": "a boolean",
    "float": "a number",
}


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


def within(locate: Locate, *prefix: str | int) -> Locate:
    return lambda path: locate((*prefix, *path))


def convert(data: Any, kind: type[T], locate: Locate = lambda path: None) -> T:
    """`data` as a `kind`. A key that is left empty counts as absent, and a number may stand for its text."""
    while True:
        try:
            return msgspec.convert(plain(data), kind)
        except msgspec.ValidationError as error:
            problem, _, where = str(error).partition(" - at `")
        except RenderError as error:  # From a struct's own `__post_init__`.
            raise error.located(locate(())) from None
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", where.partition("[...]")[0])
        path = tuple(int(index) if index else key for key, index in steps)
        value = dig(data, *path)
        if "[...]" in where and problem.startswith("Expected `str") and any(map(_is_scalar, mapping(value).values())):
            data = _with(data, path, {key: as_text(item) if _is_scalar(item) else item for key, item in value.items()})
        elif problem.startswith("Expected `str") and _is_scalar(value) and not isinstance(value, bool):
            data = _with(data, path, as_text(value))
        elif path and value is None and path[-1] in (parent := mapping(data, *path[:-1])):
            data = _with(data, path[:-1], {key: item for key, item in parent.items() if key != path[-1]})
        else:
            raise _explain(problem, path, data, kind, locate)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, int | float)


def _with(data: Any, path: FieldPath, value: Any) -> Any:
    if not path:
        return value
    changed = data.copy()
    changed[path[0]] = _with(data[path[0]], path[1:], value)
    return changed


def _explain(problem: str, path: FieldPath, data: Any, kind: type, locate: Locate) -> RenderError:
    inside = f" in `{format_path(path)}`" if path else ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        fix = suggest(unknown[1], _choices(kind, path))
        return RenderError(f"unknown key `{unknown[1]}`{inside}", fix, locate((*path, unknown[1])))
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return RenderError(f"`{missing[1]}` is missing{inside}", "add it", locate(path))
    if problem.startswith("Invalid enum value"):
        value = as_text(dig(data, *path))
        return RenderError(f"unknown value {value!r}{inside}", suggest(value, _choices(kind, path)), locate(path))
    words = re.sub(
        r"`([\w |]+)`",
        lambda found: " or ".join(_TYPE_WORDS.get(word, word) for word in found[1].split(" | ")),
        problem.replace(" | null", "").replace("Expected", "expected"),
    )
    return RenderError(words + inside, "correct the value", locate(path))


def _choices(kind: type, path: FieldPath) -> list[str]:
    """The keys or the values that `kind` allows at `path`."""
    from msgspec import inspect

    def allowed(info: Any, path: FieldPath) -> list[str]:
        if isinstance(info, inspect.UnionType):
            return [word for member in info.types for word in allowed(member, path)]
        if isinstance(info, inspect.ListType):
            return allowed(info.item_type, path[1:])
        if isinstance(info, inspect.DictType):
            return allowed(info.value_type, path)
        if isinstance(info, inspect.StructType):
            fields = {field.encode_name: field.type for field in info.fields}
            return allowed(fields.get(str(path[0])), path[1:]) if path else list(fields)
        return [str(value) for value in info.values] if isinstance(info, inspect.LiteralType) else []

    return allowed(inspect.type_info(kind), path)
