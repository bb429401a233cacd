"""Listing a target's values, each with the place that set it."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from render.fields import Map, everything, format_path
from render.jobs.build import before_the_steps
from render.jobs.runner import Runner
from render.project.file import Target
from render.project.values import Values
from render.providers.described import describe
from render.providers.provider import find as find_provider
from render.secrets.forms import MASKED
from render.secrets.hiding import Secrets
from render.secrets.origins import SHORTEST
from render.yamlio.scalars import plain


class SetValue(Struct, frozen=True, omit_defaults=True):
    path: str
    value: Any
    """A secret is hidden."""
    file: str
    """Empty if the caller set it."""
    line: int
    source: str = ""
    """The chart that gets it. Empty for the target's own values."""
    unset: Literal["", "default", "required"] = ""
    """For a provider's value that nothing sets."""
    takes: str = ""
    """For such a value, its type and its meaning."""


def values(runner: Runner, target: Target) -> list[SetValue]:
    own = Values(target.layers)
    return _set(runner, target, own) + _unset(target, own)


def _unset(target: Target, own: Values) -> list[SetValue]:
    named = target.settings.setting("provider")
    with named.blaming():
        taken = describe(find_provider(named.value).values) if named.value else []
    return [
        SetValue(each.name, each.default, "", 0, unset="required" if each.is_required else "default", takes=each.takes)
        for each in taken
        if each.name not in own.data
    ]


def _set(runner: Runner, target: Target, own: Values) -> list[SetValue]:
    """The target's, and then all that each chart gets, where that is not just the same."""
    if not own.data and not target.sources:
        return []
    built = before_the_steps(target, runner.run)
    if built is None:
        runner.remark("the target does not render, so any long value may be a secret; `render build` says why")
        return _listed(own, Secrets([], [own.data, target.decrypted]), "", is_rendered=False)
    documents, context = built
    secrets = Secrets(documents, context.all_values)
    charts = [(entry.name, call.values) for entry, call in context.charts if call.values.data != own.data]
    return [each for name, found in [("", own), *charts] for each in _listed(found, secrets, name, is_rendered=True)]


def _listed(found: Values, secrets: Secrets, source: str, is_rendered: bool) -> list[SetValue]:
    safe = secrets.hidden_values(plain(found.data))
    if not is_rendered:
        for holder, key in everything(safe):
            if isinstance(holder[key], str | int) and len(str(holder[key])) >= SHORTEST:
                holder[key] = MASKED
    listed = []
    for path, value in _leaves(safe, ()):
        file, line = found.position(path) or ("", 0)
        listed.append(SetValue(format_path(path), MASKED if found.is_decrypted(path) else value, file, line, source))
    return listed


def _leaves(data: Map, parent: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Maps merge key by key, so each key has a place of its own. A list is set whole."""
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*parent, key))
        else:
            yield (*parent, key), value
