"""The values that a chart gets from a target and from its own source, and how they are handed to helm."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from render.errors import RenderError
from render.fields import Map, clone, describe, dig, everything, merge_into
from render.options.keys import SourceSettings
from render.options.sections import Section
from render.project.file import Target
from render.project.values import Values
from render.secrets.names import is_secret
from render.system import files
from render.yamlio.scalars import plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump

_PRINTED_WITH_AN_EXPONENT = 1_000_000
"""helm reads each number in a file as a float, and Go prints one of this size as `1e+06`."""


def around_the_files(source: SourceSettings, section: Section, target: Target) -> tuple[Map, Map]:
    """The values that the source's `valuesFiles` override, and those that override them.

    The files are as specific as the place where the source is written. Values written in that place override them.
    """
    if source.values_key:
        values, key = Values(target.layers), source.values_key.split(".")
        own, given = clone(source.values or {}), dig(values.data, *key)
        if not isinstance(given, dict | None):
            cause = f"`{source.values_key}` is {describe(given)}"
            raise RenderError(cause, "make it a map of the chart's values", values.position(tuple(key)))
        merge_into(own, given or {})
        return {}, own
    if source.values is not None:
        return {}, source.values
    layers = target.layers
    own_place = next((index for index, layer in enumerate(layers) if layer.section is section), 0)
    return Values(layers[:own_place]).data, Values(layers[own_place:]).data


def in_files(paths: list[Path]) -> Iterator[Map]:
    for path in paths:
        text = files.read_text(path)
        with suppress(RenderError):  # Leave broken YAML for helm to report.
            yield from (data for data, _ in load_all(text, str(path), settings=True) if isinstance(data, dict))


def as_file(values: Map) -> str:
    """A long number that is a password becomes text, since `as_integers` would show it on a command line."""
    values = plain(values)
    for holder, key in everything(values):
        if _is_long_number(holder[key]) and is_secret(str(key), holder[key]):
            holder[key] = str(holder[key])
    return dump(values)


def as_integers(layers: list[Map]) -> list[str]:
    """Flags that set each long whole number again, since only `--set` gives helm an integer."""
    merged: Map = {}
    for layer in layers:
        merge_into(merged, layer)
    return [f"--set={path.removeprefix('.')}={int(number)}" for path, number in _long_numbers(merged, "")]


def _long_numbers(node: Any, path: str) -> Iterator[tuple[str, int]]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key and not is_secret(key, value):
                yield from _long_numbers(value, path + "." + re.sub(r"[\\.,=\[]", r"\\\g<0>", key))
    elif isinstance(node, list):
        for index, item in enumerate(node):
            yield from _long_numbers(item, f"{path}[{index}]")
    elif _is_long_number(node):
        yield path, node


def _is_long_number(value: Any) -> bool:
    return isinstance(value, int) and _PRINTED_WITH_AN_EXPONENT <= abs(value) < 2**63
