"""The forms that a rule can take. Each function here makes one row of a table.

A rule looks at one map, and at nothing above it. In its paths, `*` stands for every item of a list. A value that is
null, of the wrong type or still a `${VAR}` breaks no rule: the walk reports types, and the rest cannot be known.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from render.errors import closest
from render.fields import FieldPath, Map, dig, find, mapping
from render.kube import quantity
from render.kube.placeholders import is_unknown

Complaint = tuple[FieldPath, str, str]
"""A field of the map, what is wrong with it, and the fix."""

_UNSET: tuple[Any, ...] = (None, "", [])


class Rule(Struct, frozen=True):
    complaints: Callable[[Map], Iterable[Complaint]]
    needs: str = ""
    """A key without which the rule has nothing to say. It saves running most rules on most maps."""


class Format(Struct, frozen=True):
    """What a value must be like."""

    types: tuple[type, ...]
    test: Callable[[Any], object]
    wording: str
    choices: tuple[str, ...] = ()


class Condition(Struct, frozen=True):
    holds: Callable[[Map], object]
    wording: str
    needs: str = ""


def at(node: Map, path: str) -> Any:
    """The value at a path with no `*`."""
    return dig(node, *path.split(".")) if "." in path else node.get(path)


def is_set(value: Any) -> bool:
    """Go cannot tell an empty string or list from a missing one. It can tell an empty map, such as `emptyDir: {}`."""
    return value not in _UNSET


def _steps(path: str) -> FieldPath:
    return tuple(path.split("."))


def _first(path: str) -> str:
    return path.partition(".")[0]


def _listed(paths: Iterable[str]) -> str:
    return ", ".join(f"`{path}`" for path in paths)


# Formats


def between(least: int, most: int) -> Format:
    return Format((int,), lambda number: least <= number <= most, f"from {least} to {most}")


def at_least(least: int) -> Format:
    return Format((int,), lambda number: number >= least, f"{least} or more")


def one_of(choices: str | Iterable[str]) -> Format:
    known = tuple(choices.split() if isinstance(choices, str) else choices)
    return Format((str,), known.__contains__, f"one of {', '.join(filter(None, known))}", known)


def text(test: Callable[[str], object], wording: str) -> Format:
    return Format((str,), test, wording)


def either(*formats: Format) -> Format:
    """A value is held to the formats that are for its type, and may meet any of them."""

    def test(value: Any) -> bool:
        return any(type(value) in each.types and each.test(value) for each in formats)

    types = tuple(kind for each in formats for kind in each.types)
    return Format(types, test, ", or ".join(each.wording for each in formats))


# Conditions


def has(path: str) -> Condition:
    return Condition(lambda node: is_set(at(node, path)), f"`{path}` is set", _first(path))


def lacks(*paths: str) -> Condition:
    return Condition(lambda node: not any(is_set(at(node, each)) for each in paths), f"there is no {_listed(paths)}")


def equals(path: str, *values: Any) -> Condition:
    """None among the values stands for the field being left out."""

    def holds(node: Map) -> bool:
        value = at(node, path)
        return (value if is_set(value) else None) in values

    shown = " or ".join(str(each).lower() if isinstance(each, bool) else each for each in values if each is not None)
    return Condition(holds, f"`{path}` is {shown}", "" if None in values else _first(path))


def differs(path: str, *values: Any) -> Condition:
    same = equals(path, *values)

    def holds(node: Map) -> bool:
        return not same.holds(node) and not is_unknown(at(node, path))

    return Condition(holds, same.wording.replace(" is ", " is not ", 1))


# Rules


def value(path: str, wanted: Format, *, may_be_empty: bool = True) -> Rule:
    """An empty string passes, since the server takes it for a missing field. In a list, it and null fail."""
    steps = path.split(".")
    skips_empty = may_be_empty and steps[-1] != "*"

    def complaints(node: Map) -> Iterator[Complaint]:
        fields = find(node, steps) if "*" in steps else [(tuple(steps), dig(node, *steps))]
        for where, found in fields:
            if found is None and steps[-1] == "*":
                found = ""
            if type(found) in wanted.types and not (skips_empty and found == ""):
                yield from _unless_it_meets(wanted, found, where)

    return Rule(complaints, steps[0])


def each_key(path: str, wanted: Format) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        for key in mapping(node, *_steps(path)):
            if not is_unknown(key) and not wanted.test(key):
                yield (*_steps(path), key), "is not a valid key", f"make it {wanted.wording}"

    return Rule(complaints, _first(path))


def each_value(path: str, wanted: Format) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        for key, item in mapping(node, *_steps(path)).items():
            yield from _unless_it_meets(wanted, item, (*_steps(path), key))

    return Rule(complaints, _first(path))


def _unless_it_meets(wanted: Format, found: Any, where: FieldPath) -> Iterator[Complaint]:
    if type(found) in wanted.types and not is_unknown(found) and not wanted.test(found):
        meant = closest(found, wanted.choices) if wanted.choices else None
        yield where, "is not valid", f"did you mean `{meant}`?" if meant else f"make it {wanted.wording}"


def required(*paths: str) -> Rule:
    def complaints(node: Map) -> list[Complaint]:
        return [(_steps(path), "is missing", "set it") for path in paths if at(node, path) in _UNSET]

    return Rule(complaints)


def forbidden(*paths: str) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        found = (each for path in paths if _first(path) in node for each in find(node, path.split(".")))
        return ((where, "is not allowed", "remove it") for where, item in found if is_set(item))

    return Rule(complaints, _first(paths[0]) if len(paths) == 1 else "")


def at_most_one(*keys: str) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        if len(given := [key for key in node if key in keys and is_set(node[key])]) > 1:
            yield (given[1],), f"cannot stand beside `{given[0]}`", "keep one of them"

    return Rule(complaints)


def at_least_one(*keys: str) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        if not any(is_set(node.get(key)) for key in keys):
            yield (), f"has none of {_listed(keys[:6])}{', ...' if keys[6:] else ''}", "set one"

    return Rule(complaints)


def exactly_one(*keys: str) -> Rule:
    rules = at_least_one(*keys), at_most_one(*keys)
    return Rule(lambda node: (each for rule in rules for each in rule.complaints(node)))


def unique(path: str, *keys: str, **defaults: Any) -> Rule:
    """No two items of a list agree in all these keys. With no keys, the items are compared whole."""

    def complaints(node: Map) -> Iterator[Complaint]:
        seen = set()
        for where, item in find(node, [*path.split("."), "*"]):
            identity = [item]
            if keys:
                identity = [item.get(key) or defaults.get(key) for key in keys] if isinstance(item, dict) else [None]
            if is_set(identity[0]) and "${" not in (spelt := str(identity)):
                if spelt in seen:
                    yield where, f"repeats the {_listed(keys) or 'value'} of an earlier item", "change or remove one"
                seen.add(spelt)

    return Rule(complaints, _first(path))


def length(path: str, most: int) -> Rule:
    return value(path, Format((list, str), lambda found: len(found) <= most, f"at most {most} long"))


def not_above(path: str, limit: str) -> Rule:
    """For two numbers or quantities; or, key by key, for two maps of them."""

    def complaints(node: Map) -> Iterator[Complaint]:
        low, high = at(node, path), at(node, limit)
        pairs: list[tuple[FieldPath, Any, Any]] = [((), low, high)]
        if isinstance(low, dict) and isinstance(high, dict):
            pairs = [((key,), low[key] or 0, high[key] or 0) for key in low if key in high]  # Null is stored as 0.
        for key, one, other in pairs:
            amount, most = quantity.parse(one), quantity.parse(other)
            if amount is not None and most is not None and amount > most:
                yield (*_steps(path), *key), f"is above `{'.'.join(map(str, (limit, *key)))}`", "change one of them"

    return Rule(complaints, _first(limit))


def when(condition: Condition, *rules: Rule) -> Rule:
    def complaints(node: Map) -> Iterator[Complaint]:
        if not condition.holds(node):
            return
        for rule in rules:
            for where, wrong, fix in rule.complaints(node):
                yield where, f"{wrong}, given that {condition.wording}", fix

    return Rule(complaints, condition.needs)


def inside(path: str, *rules: Rule) -> Rule:
    """Rules for a part of the map, which hold only where the part stands here."""

    def complaints(node: Map) -> Iterator[Complaint]:
        for start, part in find(node, path.split(".")):
            if not isinstance(part, dict):
                continue
            for rule in rules:
                yield from (((*start, *where), wrong, fix) for where, wrong, fix in rule.complaints(part))

    return Rule(complaints, _first(path))


def must(test: Callable[[Map], object], path: str, wrong: str, fix: str) -> Rule:
    """Any other test of a map that has `path`."""

    def complaints(node: Map) -> Iterator[Complaint]:
        if is_set(at(node, path)) and not test(node) and "${" not in str(node):
            yield _steps(path), wrong, fix

    return Rule(complaints, _first(path))
