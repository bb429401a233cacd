"""What changed in a file that an object holds as text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from render.compare.align import align
from render.errors import RenderError
from render.kube import ignition
from render.sequences import signed
from render.yamlio.scalars import plain
from render.yamlio.split import load_all
from render.yamlio.writer import inline


def as_lines(value: Any) -> list[str]:
    """The lines of a string that holds a document: multi-line text, JSON, or a data URL."""
    if not isinstance(value, str):
        return []
    decoded = ignition.decode(value)
    text = value if decoded is None else decoded
    if text.lstrip().startswith(("{", "[")) and "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), indent=2, ensure_ascii=False).splitlines()
    return text.removesuffix("\n").split("\n") if "\n" in text or decoded is not None else []


def changes(old: list[str], new: list[str]) -> list[str]:
    """The lines that changed; or, for YAML, its fields, where fewer of those did."""
    lines = [f"{sign} {line}" for sign, line in signed(old, new)]
    changed = [index for index, line in enumerate(lines) if line[0] != " "]
    if not changed:
        return ["  (the same content, spaced or encoded differently)"]
    if (before := _as_yaml(old)) and (after := _as_yaml(new)):
        fields = list(_fields(*align(before, after), ""))
        if len(fields) < len(changed):
            return fields or ["  (the same YAML, with another order, spacing or comments)"]
    return list(_with_context(lines, changed))


def _with_context(lines: list[str], changed: list[int]) -> Iterator[str]:
    """With one equal line on either side of a change, and `...` for a gap."""
    shown = sorted({near for index in changed for near in (index - 1, index, index + 1) if 0 <= near < len(lines)})
    for place, index in enumerate(shown):
        if place and index > shown[place - 1] + 1:
            yield "  ..."
        yield lines[index]


def _as_yaml(lines: list[str]) -> Any:
    """None for text that is not one or more YAML maps."""
    with suppress(RenderError):
        documents = [plain(data) for data, _ in load_all("\n".join(lines) + "\n", "")]
        if documents and all(isinstance(each, dict) for each in documents):
            return documents if documents[1:] else documents[0]
    return None


def _fields(old: Any, new: Any, path: str) -> Iterator[str]:
    """Of two values that are aligned."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        yield from (_field("-", path, old), _field("+", path, new))
        return
    for step in {**old, **new}:
        if step in old and step in new:
            yield from _fields(old[step], new[step], path + step)
        else:
            yield _field("-", path + step, old[step]) if step in old else _field("+", path + step, new[step])


def _field(sign: str, path: str, value: Any) -> str:
    return f"{sign} {path.replace(chr(0), '').removeprefix('.')}: {inline(value)}"
