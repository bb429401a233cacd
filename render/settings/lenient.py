"""Walking settings beside their types, to forgive what has one meaning and to name the line of what has none."""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, Map, describe, format_path, shown_key
from render.yamlio.scalars import as_text, plain

T = TypeVar("T")

# For each kind of type, the values that can be one, and its name in YAML's words.
_KINDS: dict[type, tuple[tuple[type, ...], str]] = {
    inspect.StructType: ((dict,), "a map"),
    inspect.DictType: ((dict,), "a map"),
    inspect.ListType: ((list, tuple), "a list"),
    inspect.StrType: ((str,), "a string"),
    inspect.LiteralType: ((str,), "a string"),
    inspect.BoolType: ((bool,), "a boolean"),
    inspect.IntType: ((int,), "an integer"),
    inspect.FloatType: ((int, float), "a number"),
    inspect.NoneType: ((type(None),), ""),
}


class Lenient:
    def __init__(self, locate: Callable[[FieldPath], Position | None]) -> None:
        self._locate = locate

    def convert(self, data: Any, kind: type[T]) -> T:
        converted: T = self._read(data, inspect.type_info(kind), ())
        return converted

    def _read(self, value: Any, info: inspect.Type, path: FieldPath) -> Any:
        members = list(info.types) if isinstance(info, inspect.UnionType) else [info]
        if any(isinstance(each, inspect.AnyType) for each in members):
            return plain(value)
        if not all(map(_is_known, members)):
            return plain(value)  # A plug-in's enum, tuple or the like: msgspec judges it with its struct.
        fitting = next((each for each in members if _fits(value, each)), None)
        if fitting is None and _is_number(value) and (fitting := next(filter(_is_text, members), None)):
            value = as_text(value)
        if isinstance(fitting, inspect.StructType):
            return self._struct(value, fitting, path)
        if isinstance(fitting, inspect.DictType):
            return self._map(value, fitting, path)
        if fitting is None:
            wanted = dict.fromkeys(words for each in members for _, words in [_KINDS[type(each)]] if words)
            is_a_bare_word = isinstance(value, bool) and any(map(_is_text, members))
            fix = "quote it: YAML reads a bare n, no or on as a boolean" if is_a_bare_word else "correct the value"
            raise self._error(f"expected {' or '.join(wanted)}, got {describe(value)}", fix, path)
        self._check_bounds(value, fitting, path)
        if isinstance(fitting, inspect.ListType):
            return [self._read(item, fitting.item_type, (*path, index)) for index, item in enumerate(value)]
        return plain(value)

    def _struct(self, data: Map, info: inspect.StructType, path: FieldPath) -> Any:
        fields = {field.encode_name: field for field in info.fields}
        for key in data:
            if key not in fields:
                cause = f"unknown key `{shown_key(str(key))}`{_inside(path)}"
                raise RenderError(cause, suggest(str(key), fields), self._locate((*path, key)))
        arguments = {}
        for key, field in fields.items():
            if data.get(key) is not None or (key in data and _may_be_null(field.type)):
                arguments[key] = self._read(data[key], field.type, (*path, key))
            elif field.required:
                raise self._error(f"`{key}` is missing", "add it", path)
        try:
            return msgspec.convert(arguments, info.cls)
        except msgspec.ValidationError as error:
            raise self._error(str(error), "correct the value", path) from None
        except RenderError as error:  # From the struct's own `__post_init__`.
            raise error.located(self._locate(path)) from None

    def _map(self, data: Map, info: inspect.DictType, path: FieldPath) -> Map:
        result = {}
        for key, item in data.items():
            if isinstance(item, bool) and isinstance(info.value_type, inspect.StrType):
                item = as_text(item)  # A label such as `enabled: true`.
            name = self._read(as_text(key), info.key_type, (*path, key))
            result[name] = self._read(item, info.value_type, (*path, key))
        return result

    def _check_bounds(self, value: Any, info: Any, path: FieldPath) -> None:
        if isinstance(info, inspect.LiteralType) and value not in info.values:
            raise self._error(f"unknown value {value!r}", suggest(value, map(str, info.values)), path)
        limits = {name: getattr(info, name, None) for name in ("ge", "le", "pattern", "min_length", "max_length")}
        if any(limit is not None for limit in limits.values()):
            bounded: Any = Annotated[type(plain(value)), msgspec.Meta(**limits)]
            try:
                msgspec.convert(plain(value), bounded)
            except msgspec.ValidationError as error:
                _, noun = _KINDS[type(info)]
                cause = re.sub(r"^Expected `\w+`", f"expected {noun}", str(error))
                raise self._error(cause, "correct the value", path) from None

    def _error(self, cause: str, fix: str, path: FieldPath) -> RenderError:
        return RenderError(cause + _inside(path), fix, self._locate(path))


def _fits(value: Any, info: inspect.Type) -> bool:
    types, _ = _KINDS[type(info)]
    return isinstance(value, types) and isinstance(value, bool) == (bool in types)


def _is_known(info: inspect.Type) -> bool:
    if isinstance(info, inspect.LiteralType):
        return all(isinstance(each, str) for each in info.values)
    return type(info) in _KINDS


def _is_text(info: inspect.Type) -> bool:
    return isinstance(info, inspect.StrType | inspect.LiteralType)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _may_be_null(info: inspect.Type) -> bool:
    return isinstance(info, inspect.AnyType) or (isinstance(info, inspect.UnionType) and info.includes_none)


def _inside(path: FieldPath) -> str:
    return f" in `{format_path(path)}`" if path else ""
