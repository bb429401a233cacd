"""The CEL rules of a CRD. The runtime is imported only when an object has some.

A rule whose answer here could differ from the server's is passed over and counted, and never guessed.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from ipaddress import ip_address
from typing import Any, NamedTuple

from render.fields import FieldPath, Map, canonical, dig, everything, mapping, maps, same, string, strings
from render.kube.placeholders import is_unknown
from render.kube.schema.custom import defaulted

_RULES = "x-kubernetes-validations"
# How a field's name is spelt in a rule.
_ESCAPES = (("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__"))
_RESERVED = frozenset(
    "true false null in as break const continue else for function if import let loop package namespace return var void"
    " while".split()
)
# The server gives a rule such a string as a time, a duration or bytes.
_TYPED_FORMATS = ("date", "date-time", "duration", "byte")


class Broken(NamedTuple):
    path: FieldPath
    rule: str
    message: str


class Rules:
    def __init__(self) -> None:
        self.passed_over: set[str] = set()

    def broken(self, data: Map, schema: Map) -> Iterator[Broken]:
        """When the object is created."""
        return self._walk(_visible(data), None, schema, (), is_update=False)

    def broken_by_update(self, old: Map, new: Map, schema: Map) -> Iterator[Broken]:
        """Those that compare a value with its old one."""
        return self._walk(_visible(new), _visible(old), schema, (), is_update=True)

    def _walk(self, value: Any, old: Any, schema: Map, path: FieldPath, is_update: bool) -> Iterator[Broken]:
        if value is None or not schema or (is_update and (old is None or same(old, value))):
            return
        for rule in maps(schema, _RULES):
            text = string(rule, "rule")
            if rule.get("optionalOldSelf"):
                self.passed_over.add(text)
            elif bool(re.search(r"\boldSelf\b", text)) == is_update and self._holds(text, value, old, schema) is False:
                yield Broken(path, text, string(rule, "message") or f"it must hold that {' '.join(text.split())}")
        if isinstance(value, dict):
            fields = mapping(schema, "properties")
            before = defaulted(old, fields) if isinstance(old, dict) else {}
            for name, item in defaulted(value, fields).items():
                part = mapping(fields, name) or mapping(schema, "additionalProperties")
                yield from self._walk(item, before.get(name), part, (*path, name), is_update)
        elif isinstance(value, list):
            # Only in a list with keys does an item have an old self.
            keys = strings(schema, "x-kubernetes-list-map-keys")
            olds = {canonical([each.get(key) for key in keys]): each for each in maps(old)} if keys else {}
            for index, item in enumerate(value):
                former = olds.get(canonical([dig(item, key) for key in keys]))
                yield from self._walk(item, former, mapping(schema, "items"), (*path, index), is_update)

    def _holds(self, rule: str, value: Any, old: Any, schema: Map) -> bool | None:
        typed: set[str] = set()
        data = {"self": _for_cel(value, schema, "self", typed, old is not None)}
        if old is not None:
            data["oldSelf"] = _for_cel(old, schema, "self", typed, is_compared=True)
        is_plain_equality = re.fullmatch(r"\s*(?:self|oldSelf)\s*==\s*(?:self|oldSelf)\s*", rule)
        read = set(re.findall(r"\w+", re.sub(r"\bhas\([\w.]+\)", "", rule)))
        is_sure = (is_plain_equality or typed.isdisjoint(read)) and not _reads_a_placeholder(
            rule, read, data["self"], schema
        )
        answer = _evaluate(rule, data) if is_sure else None
        if answer is None:
            self.passed_over.add(rule)
        return answer


def _reads_a_placeholder(rule: str, names: set[str], value: Any, schema: Map) -> bool:
    """A rule that takes an object field by field reads only the fields that it names."""
    if isinstance(value, dict) and "properties" in schema and not re.search(r"\bself\b(?!\.)", rule):
        value = [value[name] for name in names & value.keys()]
    return any(is_unknown(holder[key]) for holder, key in everything([value]))


def _visible(data: Map) -> Map:
    """Of the metadata, a rule sees only the name."""
    metadata = mapping(data, "metadata")
    return {**data, "metadata": {key: metadata[key] for key in ("name", "generateName") if key in metadata}}


def _for_cel(value: Any, schema: Map, name: str, typed: set[str], is_compared: bool) -> Any:
    """With defaults, and with names as rules spell them. The names of values that we cannot type go into `typed`."""
    if isinstance(value, dict):
        fields, found = mapping(schema, "properties"), {}
        for key, item in defaulted(value, fields).items():
            if key not in fields:
                found[key] = _for_cel(item, mapping(schema, "additionalProperties"), name, typed, is_compared)
                continue
            spelt = key
            for sign, escape in _ESCAPES:
                spelt = spelt.replace(sign, escape)
            found[spelt] = _for_cel(item, mapping(fields, key), spelt, typed, is_compared)
            if key in _RESERVED:
                found[f"__{key}__"] = found[spelt]
        return found
    if isinstance(value, list):
        items = [_for_cel(item, mapping(schema, "items"), name, typed, is_compared) for item in value]
        is_unordered = schema.get("x-kubernetes-list-type") in ("set", "map")
        return sorted(items, key=canonical) if is_compared and is_unordered else items
    if isinstance(value, str):
        if schema.get("format") in _TYPED_FORMATS:
            typed.add(name)
        return str(value)
    if type(value) in (int, float) and schema.get("type") in ("number", "integer"):
        return float(value) if schema["type"] == "number" else value if type(value) is int else int(value)
    return value


def _evaluate(rule: str, data: Map) -> bool | None:
    """None if the runtime lacks a function, or stops at its limit of 10,000 iterations."""
    try:
        answer = expression.eval(data=data).value() if (expression := _compiled(rule)) else None
    except (RuntimeError, ValueError):
        return None
    if isinstance(answer, str) and answer.startswith("NOT_FOUND: Key not found"):
        return False  # The server, too, refuses an object if a rule reads a field that it lacks.
    return answer if isinstance(answer, bool) else None


@lru_cache(maxsize=4096)
def _compiled(rule: str) -> Any:
    try:
        return _environment().compile(rule)
    except (RuntimeError, TypeError):
        return None


@cache
def _environment() -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_optional, ext_strings

    is_ip = cel.Overload("isIP_string", return_type=cel.Type.BOOL, parameters=[cel.Type.STRING], impl=_is_ip)
    texts = [cel.Type.STRING, cel.Type.STRING]
    find = cel.Overload("string_find_string", return_type=cel.Type.STRING, parameters=texts, is_member=True, impl=_find)
    return cel.NewEnv(
        variables={"self": cel.Type.DYN, "oldSelf": cel.Type.DYN},
        extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional()],
        functions=[cel.FunctionDecl("isIP", [is_ip]), cel.FunctionDecl("find", [find])],
    )


def _find(text: str, pattern: str) -> str:
    import re2

    found = re2.search(pattern, text)
    return found[0] if found else ""


def _is_ip(text: str) -> bool:
    """Kubernetes takes no zone, and no IPv4 address that is written as IPv6."""
    try:
        return "%" not in text and not getattr(ip_address(text), "ipv4_mapped", None)
    except ValueError:
        return False
