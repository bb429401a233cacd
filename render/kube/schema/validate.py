"""Holding an object to its shape. Messages name fields and types, never values."""

from __future__ import annotations

from typing import Any, NamedTuple

from render.errors import closest
from render.fields import FieldPath, describe, format_path
from render.kube.document import Document
from render.kube.schema import OBJECT_META, Schemas, Shape, resolve, table
from render.patterns import lazy
from render.yamlio.scalars import Styled

_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "integer": ((int,), "an integer"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "a boolean"),
    "int-or-string": ((int, str), "an integer or a string"),
    "quantity": ((int, float, str), "a quantity"),
}
_QUANTITY = lazy(r"[-+]?[0-9]*\.?[0-9]*(?<=[0-9.])(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?")
_RETIRED_GROUPS = ("extensions",)


class Fault(NamedTuple):
    path: FieldPath
    certain: bool
    message: str
    fix: str


def validate(document: Document, schemas: Schemas) -> list[Fault]:
    shape = schemas.shape(document)
    walk = _Walk(custom=type(shape) is not str)
    walk.visit(document.data, shape or {"metadata": OBJECT_META, "*": "any"}, (), None)
    return walk.faults if shape else walk.faults + _unknown_kind(document, schemas)


def _unknown_kind(document: Document, schemas: Schemas) -> list[Fault]:
    if schemas.definition(document):
        return [
            Fault(("apiVersion",), True, f"its CRD has no version {document.api_version}", "use one that the CRD lists")
        ]
    if "." in document.group and not document.group.endswith(".k8s.io"):
        return []
    known = [key.rpartition("/") for key in table().kinds]
    in_group = [(version, kind) for version, _, kind in known if version.rpartition("/")[0] == document.group]
    versions = [version for version, _, kind in known if kind == document.kind]
    if not in_group and document.group not in _RETIRED_GROUPS and ("." in document.group or not versions):
        return []
    message = f"Kubernetes {table().version} has no {document.kind} in {document.api_version}"
    if versions:
        return [Fault(("apiVersion",), False, message, f"use {versions[0]}")]
    meant = closest(document.kind, (kind for _, kind in in_group), 0.88)
    return [
        Fault(("kind",), bool(meant), message, f"did you mean {meant!r}?" if meant else "check the kind and version")
    ]


class _Walk:
    def __init__(self, custom: bool) -> None:
        self.custom = custom
        self.shapes = table().shapes
        self.faults: list[Fault] = []

    def visit(self, value: Any, shape: Shape, path: FieldPath, parent: Shape) -> None:
        if type(shape) is str:
            shape = self.shapes.get(shape, shape)
        kind = type(value)
        if kind is dict and type(shape) is dict:
            other = shape.get("*")
            for key, item in value.items():
                expected = shape.get(key, other)
                if expected is None:
                    self._unknown(shape, (*path, key), parent)
                elif expected != "string" or type(item) is not str:
                    self.visit(item, expected, (*path, key), shape)
        elif kind is list and type(shape) is list:
            expected = shape[0]
            for index, item in enumerate(value):
                if expected != "string" or type(item) is not str:
                    self.visit(item, expected, (*path, index), parent)
        elif value is not None and shape != "any":
            self._scalar(value, shape, path)

    def _scalar(self, value: Any, shape: Shape, path: FieldPath) -> None:
        types, wanted = _SCALARS[shape] if type(shape) is str else ((), describe(shape))
        if isinstance(value, str):
            if "${" in value and (str in types or (isinstance(value, Styled) and not value.quote)):
                return
            if shape == "quantity" and not _QUANTITY.fullmatch(value.strip()):
                self.faults.append(
                    Fault(path, True, f"`{format_path(path)}` is not a quantity", "write it like 500m, 1G or 64Mi")
                )
                return
        if type(value) in types or (type(value) is float and value.is_integer() and int in types):
            return
        fix = "quote it" if shape == "string" and not isinstance(value, dict | list) else f"make it {wanted}"
        self.faults.append(Fault(path, True, f"`{format_path(path)}` is {describe(value)}, not {wanted}", fix))

    def _unknown(self, shape: dict[str, Shape], path: FieldPath, parent: Shape) -> None:
        key, message = str(path[-1]), f"unknown field `{format_path(path)}`"
        if meant := closest(key, shape, 0.85):
            certain, fix = True, f"did you mean `{meant}`?"
        elif parent and key in parent:
            certain, fix = True, "it belongs one level up; check the indentation"
        elif below := _find_below(shape, key):
            certain, fix = True, f"it belongs under `{below}`"
        elif self.custom or path[-2:-1] == ("metadata",):
            certain, fix = True, "remove it"
        else:
            certain, fix = False, f"remove it, unless it is newer than Kubernetes {table().version}"
        self.faults.append(Fault(path, certain, message, fix))


def _find_below(shape: dict[str, Shape], key: str, depth: int = 2) -> str | None:
    for name, child in shape.items():
        child = resolve(child[0] if type(child) is list else child)
        if type(child) is dict and name != "status":
            if key in child:
                return name
            if depth > 1 and name in ("spec", "template") and (deeper := _find_below(child, key, depth - 1)):
                return f"{name}.{deeper}"
    return None
