"""The files that helm reads from a chart's folder: hidden ones too, and not those in its `.helmignore`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from render.system.files import peek

_IGNORE = ".helmignore"
_UNREADABLE = b"\0cannot be read"


def read(chart: Path) -> dict[str, bytes]:
    lines = map(str.strip, (peek(chart / _IGNORE) or b"").decode(errors="replace").splitlines())
    rules = [line for line in lines if line and not line.startswith("#")]
    if any(sign in rule for rule in rules for sign in ("!", "[", "\\", "**")):
        rules = []  # To leave nothing out is safe.
    ignored = re.compile("|".join(map(_as_regex, [".git", *rules])))
    return dict(_below(str(chart), "", ignored, {os.path.realpath(chart)}))


def _as_regex(rule: str) -> str:
    """For a path in which a folder ends in a slash. A rule with no slash inside it holds at any depth."""
    start = "" if "/" in rule.removesuffix("/") else "(?:.*/)?"
    pattern = re.escape(rule.removeprefix("/")).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
    return start + pattern + ("" if rule.endswith("/") else "(?<!/)/?")


def _below(folder: str, prefix: str, ignored: re.Pattern[str], above: set[str]) -> Iterator[tuple[str, bytes]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield prefix, _UNREADABLE
        return
    for entry in entries:
        is_folder = os.path.isdir(entry)
        name = prefix + entry.name + "/" * is_folder
        if name != _IGNORE and ignored.fullmatch(name):
            continue
        if not is_folder:
            data = peek(entry) if os.path.isfile(entry) else None
            yield name, _UNREADABLE if data is None else data
        elif (real := os.path.realpath(entry)) not in above:
            yield from _below(entry.path, name, ignored, above | {real})
