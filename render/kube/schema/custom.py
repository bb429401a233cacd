"""What a CRD demands of its objects beyond types: required fields, enums, bounds and patterns."""

import operator
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from render.errors import closest
from render.fields import FieldPath, Map, canonical, dig, mapping, same, sequence, strings
from render.kube.placeholders import is_unknown
from render.kube.schema.rules import formats
from render.kube.schema.rules.forms import Complaint, text

# A keyword, the type that it is for, whether a size or number passes, and what one that fails should be.
_BOUNDS = (
    ("minLength", str, operator.ge, "at least {} characters long"),
    ("maxLength", str, operator.le, "at most {} characters long"),
    ("minItems", list, operator.ge, "at least {} items long"),
    ("maxItems", list, operator.le, "at most {} items long"),
    ("minProperties", dict, operator.ge, "a map of at least {} keys"),
    ("maxProperties", dict, operator.le, "a map of at most {} keys"),
)
_FORMATS = {
    "ipv4": text(lambda found: formats.is_ip(found) and "." in found, "an IPv4 address"),
    "ipv6": text(lambda found: formats.is_ip(found) and ":" in found, "an IPv6 address"),
    "byte": formats.matching("[A-Za-z0-9+/]*={0,2}", "base64"),
    "duration": formats.matching(r"[-+]?0|.*[0-9]\s*[A-Za-zµ].*", "a duration such as 30s"),
    "cidr": formats.CIDR,
    "date-time": formats.TIME,
}


def complaints(value: Any, schema: Map, path: FieldPath = ()) -> Iterator[Complaint]:
    if value is None or is_unknown(value):
        return
    if isinstance(value, dict):
        value = defaulted(value, mapping(schema, "properties"))
    yield from ((path, "is not valid", fix) for fix in _unmet(value, schema))
    if isinstance(value, dict):
        fields = mapping(schema, "properties")
        for name in strings(schema, "required"):
            if name not in value:
                yield (*path, name), "is missing", "set it"
        for name, item in value.items():
            if part := mapping(fields, name) or mapping(schema, "additionalProperties"):
                yield from complaints(item, part, (*path, name))
    elif isinstance(value, list):
        yield from _repeats(value, schema, path)
        for index, item in enumerate(value):
            if item is None and dig(schema, "items", "type") and {"nullable", "default"}.isdisjoint(schema["items"]):
                yield (*path, index), "is null", "remove it"
            yield from complaints(item, mapping(schema, "items"), (*path, index))


def defaulted(node: Map, fields: Map) -> Map:
    """As the server has it when it validates: without nulls, and with defaults."""
    given = {name: item for name, item in node.items() if item is not None or dig(fields, name, "nullable")}
    return {name: field["default"] for name, field in fields.items() if "default" in mapping(field)} | given


def _unmet(value: Any, schema: Map) -> Iterator[str]:
    choices = sequence(schema, "enum")
    if choices and not any(same(value, each) for each in choices):
        meant = closest(value, map(str, choices)) if isinstance(value, str) else None
        yield f"did you mean `{meant}`?" if meant else f"make it one of {', '.join(map(str, choices[:20]))}"
    for keyword, kind, passes, wording in _BOUNDS:
        if type(schema.get(keyword)) is int and isinstance(value, kind) and not passes(len(value), schema[keyword]):
            yield f"make it {wording.format(schema[keyword])}"
    if type(value) in (int, float):
        yield from _out_of_range(value, schema)
    if isinstance(value, str):
        if isinstance(pattern := schema.get("pattern"), str) and not _matches(pattern, value):
            yield f"make it match {pattern}"
        if (wanted := _FORMATS.get(str(schema.get("format")))) and not wanted.test(value):
            yield f"make it {wanted.wording}"


def _out_of_range(number: float, schema: Map) -> Iterator[str]:
    if type(step := schema.get("multipleOf")) is int and type(number) is int and step > 0 and number % step:
        yield f"make it a multiple of {step}"
    least, most = schema.get("minimum"), schema.get("maximum")
    if isinstance(least, int | float) and (number <= least if schema.get("exclusiveMinimum") else number < least):
        yield f"make it more than {least}" if schema.get("exclusiveMinimum") else f"make it {least} or more"
    if isinstance(most, int | float) and (number >= most if schema.get("exclusiveMaximum") else number > most):
        yield f"make it less than {most}" if schema.get("exclusiveMaximum") else f"make it {most} or less"


def _repeats(items: list[Any], schema: Map, path: FieldPath) -> Iterator[Complaint]:
    if schema.get("x-kubernetes-list-type") not in ("map", "set"):
        return
    keys, seen = strings(schema, "x-kubernetes-list-map-keys"), set()
    defaults = {key: mapping(schema, "items", "properties", key).get("default") for key in keys}
    for index, item in enumerate(items):
        identity = canonical([mapping(item).get(key, defaults[key]) for key in keys] if keys else item)
        if identity in seen and "${" not in identity:
            yield (*path, index), f"repeats the {', '.join(keys) or 'value'} of an earlier item", "change or remove one"
        seen.add(identity)


def is_a_pattern(pattern: str) -> bool:
    return _compiled(pattern) is not None


def _matches(pattern: str, found: str) -> bool:
    compiled = _compiled(pattern)
    return compiled is None or compiled.search(found.encode(errors="replace")) is not None


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    """With RE2, whose syntax is the server's, and which takes linear time on any pattern."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None
