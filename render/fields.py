"""Reading and editing parsed YAML whose shape nobody has vouched for.

The readers answer "nothing" for a field of the wrong shape, and leave it to the `schema` check to say so.
The editors refuse such a field, since writing over it would lose what the user had there.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from render.errors import RenderError

Map = dict[str, Any]
FieldPath = tuple[str | int, ...]
Field = tuple[Any, Any]
"""A map or list, and a key in it."""

# A number's spelling and a placeholder's quotes are attributes, and count too.
_PACKER = msgspec.msgpack.Encoder(enc_hook=lambda value: (repr(value), getattr(value, "__dict__", None)))
_KEY_WITH_VALUE = re.compile(r"([\w./-]+[:=]).+", re.DOTALL)


def dig(node: Any, *path: str | int) -> Any:
    """The value at `path`, or None."""
    for step in path:
        if isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            node = node[step]
        else:
            return None
    return node


# These three are the most called functions of all, and nearly always for one key of a map.


def mapping(node: Any, *path: str | int) -> Map:
    found = node.get(path[0]) if type(node) is dict and len(path) == 1 else dig(node, *path)
    return found if isinstance(found, dict) else {}


def sequence(node: Any, *path: str | int) -> list[Any]:
    found = node.get(path[0]) if type(node) is dict and len(path) == 1 else dig(node, *path)
    return found if isinstance(found, list) else []


def string(node: Any, *path: str | int) -> str:
    found = node.get(path[0]) if type(node) is dict and len(path) == 1 else dig(node, *path)
    return found if isinstance(found, str) else ""


def strings(node: Any, *path: str | int) -> list[str]:
    return [item for item in sequence(node, *path) if isinstance(item, str)]


def maps(node: Any, *path: str | int) -> list[Map]:
    found = sequence(node, *path)
    return [item for item in found if isinstance(item, dict)] if found else []


def numbered(node: Any, *path: str | int) -> list[tuple[int, Map]]:
    """Like `maps`, with each item's index."""
    return [(index, item) for index, item in enumerate(sequence(node, *path)) if isinstance(item, dict)]


def ensure_map(node: Map, *path: str) -> Map:
    """The map at `path`, created where it is absent or null."""
    for key in path:
        node = _ensure(node, key, {})
    return node


def ensure_list(node: Map, key: str) -> list[Any]:
    """The list under `key`, created where it is absent or null."""
    found: list[Any] = _ensure(node, key, [])
    return found


def _ensure(node: Map, key: str, empty: Any) -> Any:
    found = node.get(key)
    if found is None:
        found = node[key] = empty
    elif not isinstance(found, type(empty)):
        raise RenderError(f"`{key}` is {describe(found)}", f"make it {describe(empty)}")
    return found


def describe(value: Any) -> str:
    """A value's type in YAML's words. Never the value itself, which may be a secret."""
    for kind, words in _TYPE_NAMES:
        if isinstance(value, kind):
            return words
    return "null" if value is None else f"a {type(value).__name__}"


_TYPE_NAMES = (
    (dict, "a map"),
    (list, "a list"),
    (str, "a string"),
    (bool, "a boolean"),
    (int, "an integer"),
    (float, "a number"),
)


def format_path(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{shown_key(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def shown_key(key: str) -> str:
    """A key for a message. In `{password:hunter2}`, with its space forgotten, the value is part of the key."""
    found = _KEY_WITH_VALUE.fullmatch(key)
    return f"{found[1]}..." if found else key


def clone(node: Any) -> Any:
    """A deep copy that shares no map or list with the original, nor within itself."""
    if isinstance(node, dict):
        return {key: clone(value) for key, value in node.items()}
    if isinstance(node, list):
        return [clone(item) for item in node]
    return node


def same(left: Any, right: Any) -> bool:
    """Equality as Kubernetes sees it: `true` is not `1`, and a bare `${VAR}` is not a quoted one."""
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(same(value, right[key]) for key, value in left.items())
        )
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(same, left, right))
    if left == right:
        if type(left) is type(right) is str:
            return True
        is_quoted_alike = bool(getattr(left, "quote", '"')) == bool(getattr(right, "quote", '"'))
        return is_quoted_alike and isinstance(left, bool) == isinstance(right, bool)
    return bool(left != left and right != right)  # .nan


def canonical(node: Any) -> str:
    """Text that is equal for equal values, to look them up by."""
    return json.dumps(node, sort_keys=True)


def fingerprint(node: Any) -> bytes:
    """Bytes that change whenever the data does. They hold each string as it is, so they can be searched too."""
    try:
        return _PACKER.encode(node)
    except (ValueError, OverflowError):  # A number or a character that no YAML file can hold.
        return ascii(node).encode()


def find(node: Any, path: Sequence[str], walked: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Each value at a path in which `*` stands for every item of a list, and the path that led to it."""
    if not path:
        yield walked, node
    elif path[0] == "*" and isinstance(node, list):
        for index, item in enumerate(node):
            yield from find(item, path[1:], (*walked, index))
    elif isinstance(node, dict) and path[0] in node:
        yield from find(node[path[0]], path[1:], (*walked, path[0]))


def keys_of(node: Any) -> Sequence[Any]:
    """A map's keys, or a list's indexes. A scalar has none."""
    if isinstance(node, dict):
        return list(node)
    return range(len(node)) if isinstance(node, list) else ()


def everything(node: Any) -> Iterator[Field]:
    """Every field below a node, each before those inside it."""
    for key in keys_of(node):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from everything(node[key])


def unequal(one: Any, other: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any, Any]]:
    """The innermost fields that both have, with different values."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in filter(other.__contains__, one):
            yield from unequal(one[key], other[key], (*path, key))
    elif isinstance(one, list) and isinstance(other, list):
        for index, pair in enumerate(zip(one, other, strict=False)):
            yield from unequal(*pair, (*path, index))
    elif one != other:
        yield path, one, other


def merge_into(base: Map, layer: Map) -> None:
    """Maps merge key by key. Anything else in `layer` replaces what `base` has."""
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merge_into(base[key], value)
        else:
            base[key] = clone(value)


def path_to(node: Any, wanted: Any) -> FieldPath:
    """The way to a map or list that is inside a node. Empty if it is not."""
    pending: list[tuple[FieldPath, Any]] = [((), node)]
    while pending:
        path, part = pending.pop()
        if part is wanted:
            return path
        pending += [((*path, key), part[key]) for key in keys_of(part)]
    return ()
