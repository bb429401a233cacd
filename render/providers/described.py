"""The values that a provider takes, read from the class that declares them."""

import ast
import inspect
from contextlib import suppress
from itertools import pairwise
from textwrap import dedent
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect as types

from render.settings import Settings

_WORDS = {
    types.StrType: "text",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "true or false",
    types.ListType: "list",
    types.DictType: "map",
}


class Described(NamedTuple):
    name: str
    is_required: bool
    default: Any
    takes: str
    """Its type, and its docstring if it has one."""


def describe(values: type[Settings]) -> list[Described]:
    info, docstrings = types.type_info(values), _docstrings(values)
    assert isinstance(info, types.StructType)
    return [
        Described(each.encode_name, each.required, _default(each), _takes(each, docstrings.get(each.name, "")))
        for each in info.fields
    ]


def _default(field: types.Field) -> Any:
    if field.required:
        return None
    return msgspec.to_builtins(field.default_factory() if callable(field.default_factory) else field.default)


def _takes(field: types.Field, docstring: str) -> str:
    return ". ".join(filter(None, (_in_words(field.type), " ".join(docstring.split()))))


def _in_words(kind: types.Type) -> str:
    if isinstance(kind, types.Metadata):
        return _in_words(kind.type)
    if isinstance(kind, types.UnionType):
        return " | ".join(_in_words(each) for each in kind.types if not isinstance(each, types.NoneType))
    if isinstance(kind, types.LiteralType):
        return " | ".join(map(str, kind.values))
    if isinstance(kind, types.StructType):
        return "{" + ", ".join(each.encode_name for each in kind.fields) + "}"
    return _WORDS.get(type(kind), "any")


def _docstrings(values: type[Settings]) -> dict[str, str]:
    """Python drops the string that follows a field, so it is taken from the source."""
    found = {}
    with suppress(OSError):
        for statement, following in pairwise(
            ast.iter_child_nodes(ast.parse(dedent(inspect.getsource(values))).body[0])
        ):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = text
    return found
