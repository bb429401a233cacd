"""The shapes of Kubernetes objects: built-in kinds from a table, custom ones from the CRDs in the input.

A shape is one of:

    "string", "integer", "number", "boolean", "int-or-string", "quantity", "any"
    "int32", "base64", "time"          an integer or a string that Go decodes into these
    "core.v1.PodSpec"                  a name in the table's `shapes`
    {"field": shape, ...}              a map of known fields; under "*", the shape of any other
    [shape]                            a list
    [shape, "key", ...]                a list that a strategic merge pairs by these keys ("" for scalars)
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from render.fields import Map, mapping, maps, string, strings
from render.kube.document import Document

Shape = Any
TABLE = Path(__file__).with_name("kubernetes.json")
OBJECT_META = "meta.v1.ObjectMeta"


class Table(msgspec.Struct):
    version: str
    digest: str
    """SHA-256 of the OpenAPI definitions that the table was made from."""
    kinds: dict[str, str]
    """`apiVersion/kind` to the name of its shape."""
    cluster_kinds: list[str]
    shapes: dict[str, Shape]
    required: dict[str, list[str]]
    """By shape. Numbers and booleans are left out, since the server takes a missing one for zero."""
    enums: dict[str, dict[str, list[str]]]
    """By shape, then by the path to the field."""


@cache
def table() -> Table:
    return msgspec.json.decode(TABLE.read_bytes(), type=Table)


class Schemas:
    """Finds each object's shape. A CRD is read only when an object of its kind turns up."""

    def __init__(self, definitions: Iterable[Document]) -> None:
        self._by_group: dict[str, list[Document]] = {}
        for definition in definitions:
            self._by_group.setdefault(definition.name.partition(".")[2], []).append(definition)
        self._custom: dict[tuple[str, str], Shape] = {}
        self._scopes: dict[tuple[str, str], bool | None] = {}
        self.rules_passed_over: set[str] = set()
        """The CEL rules that validation could not evaluate."""
        self.sound_parts: set[tuple[str, bytes]] = set()
        """Those that have passed validation, by shape and content. Workloads repeat most of theirs."""

    def definition(self, document: Document) -> Map:
        """The `spec` of the CRD for an object's kind, if the input has it."""
        for definition in self._by_group.get(document.group, ()):
            if definition.deferred and not _may_define(definition, document.kind):
                continue
            if string(definition.data, "spec", "names", "kind") == document.kind:
                return mapping(definition.data, "spec")
        return {}

    def shape(self, document: Document) -> Shape | None:
        key = document.api_version, document.kind
        if key not in self._custom:
            self._custom[key] = table().kinds.get("/".join(key)) or self._custom_shape(document)
        return self._custom[key]

    def version(self, document: Document) -> Map:
        """The entry of a CRD's `versions` for an object."""
        name = document.api_version.rpartition("/")[2]
        return next((each for each in maps(self.definition(document), "versions") if each.get("name") == name), {})

    def _custom_shape(self, document: Document) -> Shape | None:
        if not (version := self.version(document)):
            return None
        shape = from_openapi(mapping(version, "schema", "openAPIV3Schema"), custom=True)
        return _as_object(shape if isinstance(shape, dict) else {"*": "any"})

    def is_namespaced(self, document: Document) -> bool | None:
        """None if neither Kubernetes, nor a CRD in the input, nor the table of common kinds says."""
        key = document.group, document.kind
        if key not in self._scopes:
            self._scopes[key] = self._scope(document)
        return self._scopes[key]

    def _scope(self, document: Document) -> bool | None:
        if scope := self.definition(document).get("scope"):
            return bool(scope != "Cluster")
        if "." not in document.group or any(key.startswith(f"{document.group}/") for key in table().kinds):
            return f"{document.group}/{document.kind}" not in table().cluster_kinds
        from render.kube import scopes

        return scopes.is_namespaced(document.group, document.kind)


def _may_define(definition: Document, kind: str) -> bool:
    """A plural starts like its kind, bar the last letters: `policies` for Policy."""
    return definition.name.startswith(kind.lower()[:-2]) or f"kind: {kind}\n" in definition.source.text


def _as_object(fields: Map) -> Map:
    return {**fields, "apiVersion": "string", "kind": "string", "metadata": OBJECT_META}


def from_openapi(schema: Map, custom: bool = False) -> Shape:
    """An OpenAPI schema, of a CRD or of the API server, as a shape."""
    if not custom and (reference := string(schema, "$ref")):
        return shape_name(reference.rpartition("/")[2])
    if schema.get("x-kubernetes-int-or-string"):
        return "int-or-string"
    kind, keeps_unknown = schema.get("type"), schema.get("x-kubernetes-preserve-unknown-fields")
    if kind == "array":
        item = from_openapi(mapping(schema, "items"), custom)
        # A CRD cannot have a patch strategy. It gives its keys for server-side apply.
        has_keys = custom and schema.get("x-kubernetes-list-type") in ("map", "set")
        if not has_keys and "merge" not in string(schema, "x-kubernetes-patch-strategy"):
            return [item]
        return [
            item,
            *(strings(schema, "x-kubernetes-list-map-keys") or [string(schema, "x-kubernetes-patch-merge-key")]),
        ]
    if not custom and schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if kind in ("string", "integer", "number", "boolean"):
        return kind
    if kind != "object":
        return "any"
    fields = {name: from_openapi(mapping(schema, "properties", name), custom) for name in mapping(schema, "properties")}
    if schema.get("additionalProperties") or keeps_unknown or not fields:
        fields["*"] = from_openapi(mapping(schema, "additionalProperties"), custom)
    return _as_object(fields) if schema.get("x-kubernetes-embedded-resource") else fields


def shape_name(definition: str) -> str:
    name = ".".join(definition.split(".")[-3:])
    return _SPECIAL.get(name.rpartition(".")[2], name)


_FORMATS = {"int32": "int32", "byte": "base64"}
_SPECIAL = {
    "IntOrString": "int-or-string",
    "Quantity": "quantity",
    "Time": "time",
    "MicroTime": "time",
    # What a CRD says inside its schemas is for the API server to judge.
    **dict.fromkeys(("RawExtension", "FieldsV1", "JSON", "JSONSchemaProps"), "any"),
}


def resolve(shape: Shape) -> Shape:
    return table().shapes.get(shape, shape) if type(shape) is str else shape
