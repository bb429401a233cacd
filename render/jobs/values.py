"""Listing a target's values, each with the place that set it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from render.fields import Map, format_path
from render.kube import secrets
from render.project.file import Target
from render.project.values import Values
from render.yamlio.scalars import plain


class Value(Struct, frozen=True):
    path: str
    value: Any
    """One that looks like a secret is hidden."""
    file: str
    """Empty if the caller set it."""
    line: int


def values(target: Target) -> list[Value]:
    found = Values(target.layers)
    listed = []
    for path, value in _leaves(secrets.hidden_values(plain(found.data)), ()):
        at = found.position(path)
        listed.append(Value(format_path(path), value, at.file if at else "", at.line if at else 0))
    return listed


def _leaves(data: Map, parent: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Maps merge key by key, so each key has a place of its own. A list is set whole."""
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*parent, key))
        else:
            yield (*parent, key), value
