"""How values are handed to helm: merged into one document, on its standard input."""

import re
from collections.abc import Iterator
from typing import Any

from render.fields import Map, everything
from render.secrets.names import is_secret
from render.yamlio.scalars import plain
from render.yamlio.writer import dump

_PRINTED_WITH_AN_EXPONENT = 1_000_000
"""helm reads each number in a file as a float, and Go prints one of this size as `1e+06`."""


def as_file(values: Map) -> str:
    """A long number that is a password becomes text, since `as_integers` would show it on a command line."""
    values = plain(values)
    for holder, key in everything(values):
        if is_long_number(holder[key]) and is_secret(str(key), holder[key]):
            holder[key] = str(holder[key])
    return dump(values)


def as_integers(values: Map) -> list[str]:
    """Flags that set each long whole number again, since only `--set` gives helm an integer."""
    return [f"--set={path.removeprefix('.')}={int(number)}" for path, number in _long_numbers(values, "")]


def _long_numbers(node: Any, path: str) -> Iterator[tuple[str, int]]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key and not is_secret(key, value):
                yield from _long_numbers(value, path + "." + re.sub(r"[\\.,=\[]", r"\\\g<0>", key))
    elif isinstance(node, list):
        for index, item in enumerate(node):
            yield from _long_numbers(item, f"{path}[{index}]")
    elif is_long_number(node):
        yield path, node


def is_long_number(value: Any) -> bool:
    return isinstance(value, int) and _PRINTED_WITH_AN_EXPONENT <= abs(value) < 2**63
