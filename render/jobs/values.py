"""Listing a target's values, each with the place that set it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from render.fields import Map, everything, format_path
from render.jobs.build import before_the_steps
from render.jobs.runner import Runner
from render.project.file import Target
from render.project.values import Values
from render.secrets.forms import MASKED
from render.secrets.hiding import Secrets
from render.secrets.origins import SHORTEST
from render.yamlio.scalars import plain


class SetValue(Struct, frozen=True):
    path: str
    value: Any
    """A secret is hidden."""
    file: str
    """Empty if the caller set it."""
    line: int


def values(runner: Runner, target: Target) -> list[SetValue]:
    found = Values(target.layers)
    documents = before_the_steps(target, runner.run)
    safe = Secrets(documents or [], found.data).hidden_values(plain(found.data))
    if documents is None:
        runner.remark("the target does not render, so any long value may be a secret; `render build` says why")
        for holder, key in everything(safe):
            if isinstance(holder[key], str | int) and len(str(holder[key])) >= SHORTEST:
                holder[key] = MASKED
    listed = []
    for path, value in _leaves(safe, ()):
        at = found.position(path)
        listed.append(SetValue(format_path(path), value, at.file if at else "", at.line if at else 0))
    return listed


def _leaves(data: Map, parent: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Maps merge key by key, so each key has a place of its own. A list is set whole."""
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*parent, key))
        else:
            yield (*parent, key), value
