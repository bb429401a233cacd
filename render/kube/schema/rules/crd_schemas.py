"""What the schema inside a CRD must be like: known keywords, and a type for every part."""

from collections.abc import Iterator
from typing import Any

from render.errors import closest
from render.fields import FieldPath, Map, describe, dig, sequence, string, strings
from render.kube.placeholders import is_unknown
from render.kube.schema.rules.forms import Complaint

_LIST_TYPE, _LIST_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
_KEEPS_UNKNOWN, _INT_OR_STRING = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"
_RULES, _MAP_TYPE = "x-kubernetes-validations", "x-kubernetes-map-type"
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}
_KEYWORDS_BY_TYPE: dict[tuple[type, ...], str] = {
    (str,): f"type description format pattern title id $schema $ref {_LIST_TYPE} {_MAP_TYPE}",
    (int, float): "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties",
    (bool,): f"nullable exclusiveMinimum exclusiveMaximum uniqueItems {_KEEPS_UNKNOWN} {_INT_OR_STRING}"
    " x-kubernetes-embedded-resource",
    (list,): f"required enum allOf anyOf oneOf {_LIST_KEYS} {_RULES}",
    (dict,): "properties items not externalDocs patternProperties definitions dependencies",
    (dict, bool): "additionalProperties additionalItems",
    (object,): "default example",
}
_KEYWORDS = {word: types for types, words in _KEYWORDS_BY_TYPE.items() for word in words.split()}
_CHOICES = {
    "type": tuple(_TYPES),
    _LIST_TYPE: ("atomic", "set", "map"),
    _MAP_TYPE: ("atomic", "granular"),
    _KEEPS_UNKNOWN: (True,),
    "uniqueItems": (False,),
}
_AT_THE_ROOT = {"apiVersion": "string", "kind": "string", "metadata": "object"}
_PLAIN = {"type", "description", "format"}


def complaints(version: Map) -> Iterator[Complaint]:
    """For one entry of a CRD's `versions`."""
    start: FieldPath = ("schema", "openAPIV3Schema")
    root = dig(version, *start)
    for name, kind in _AT_THE_ROOT.items():
        if string(root, "properties", name, "type") not in ("", kind):
            yield (*start, "properties", name, "type"), "is not valid", f"make it {kind}"
    pending: list[tuple[FieldPath, Any]] = [(start, root)] if isinstance(root, dict) else []
    while pending:
        path, schema = pending.pop()
        if not isinstance(schema, dict):
            yield path, f"is {describe(schema)}, not a schema", "make it a map with a `type`"
            continue
        if schema.get("type") == "string" and schema.keys() <= _PLAIN and set(map(type, schema.values())) == {str}:
            continue  # Half of all fields.
        is_strict = "items" not in path and "additionalProperties" not in path  # Below these, Go drops unknown words.
        yield from (((*path, *where), wrong, fix) for where, wrong, fix in _one(schema, is_strict))
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                pending.append(((*path, key), schema[key]))
        if isinstance(fields := schema.get("properties"), dict):
            pending += [((*path, "properties", name), each) for name, each in fields.items()]


def _one(schema: Map, is_strict: bool) -> Iterator[Complaint]:
    for word, value in schema.items():
        if word not in _KEYWORDS and is_strict:
            meant = closest(word, _KEYWORDS, 0.8)
            yield (word,), "is not a keyword of a CRD's schema", f"did you mean `{meant}`?" if meant else "remove it"
        elif word not in _KEYWORDS or value is None or is_unknown(value):
            continue
        elif not isinstance(value, _KEYWORDS[word]):
            yield (word,), f"is {describe(value)}", f"make it {describe(_KEYWORDS[word][0]())}"
        elif word in _CHOICES and value != "" and value not in _CHOICES[word]:
            yield (word,), "is not valid", f"make it {' or '.join(map(str, _CHOICES[word])).lower()}, or leave it out"
    kind, default = string(schema, "type"), schema.get("default")
    if not kind and not (schema.get(_KEEPS_UNKNOWN) or schema.get(_INT_OR_STRING)):
        yield ("type",), "is missing", f"set it, or {_KEEPS_UNKNOWN}"
    if default is not None and kind in _TYPES and not isinstance(default, _TYPES[kind]) and not is_unknown(default):
        yield ("default",), f"is {describe(default)}", f"make it of the type {kind}"
    if schema.get("properties") and schema.get("additionalProperties") not in (None, True):
        yield ("additionalProperties",), "cannot stand beside `properties`", "keep one of them"
    if schema.get("$ref"):
        yield ("$ref",), "is not allowed", "write the schema out"
    if default is not None and sequence(schema, "enum") and default not in schema["enum"] and not is_unknown(default):
        yield ("default",), "is not in `enum`", "make it one of those"
    if kind == "array":
        yield from _of_a_list(schema)
    elif schema.get(_LIST_TYPE):
        yield (_LIST_TYPE,), "is only for the type array", "remove it"
    for index, rule in enumerate(sequence(schema, _RULES)):
        if not string(rule, "rule"):
            yield (_RULES, index, "rule"), "is missing", "set it"


def _of_a_list(schema: Map) -> Iterator[Complaint]:
    if schema.get("items") is None:
        yield ("items",), "is missing", "set it"
    keys = strings(schema, _LIST_KEYS)
    if bool(keys) != (schema.get(_LIST_TYPE) == "map"):
        yield (_LIST_KEYS,), f"goes with `{_LIST_TYPE}: map`", "give both or neither"
    if len(set(keys)) < len(keys):
        yield (_LIST_KEYS,), "names a field twice", "remove one"
    for key in keys:
        field = dig(schema, "items", "properties", key)
        if not isinstance(field, dict) or not ("default" in field or key in strings(schema, "items", "required")):
            yield (_LIST_KEYS,), "names a field that an item may lack", "require the field, or give it a default"
