"""The settings in a config file, and where each value stands, so that one can be rewritten and no other byte.

YAML and JSON are parsed. TOML, INI, properties, HCL and a Corefile are read line by line.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from yaml import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, ScalarEvent, YAMLError
from yaml._yaml import CParser

_YAML_SUFFIXES = (".yaml", ".yml", ".json")
_NOT_SETTINGS = (".sh", ".py", ".lua", ".js", ".html", ".md", ".sql", ".pem", ".crt")
_SECTION = re.compile(r"\s*\[+([\w.\"' -]+)\]+\s*(?:[#;].*)?")
_OPENS_BLOCK = re.compile(r"\s*([^\s{=]*)[^{}]*\{\s*")
_SETTING = re.compile(
    r"""\s*(?:export )?"?(?P<key>[A-Za-z_][\w.-]*)"?(?:\s*=\s*|:\s+|\s+)(?:\[(?=["']))?"""
    r"""(?:"(?P<double>[^"\\]*)"|'(?P<single>[^']*)'|(?P<bare>[^\s"';,#]+))\]?[;,]?\s*(?:(?:#|//).*)?"""
)


class ConfigValue(NamedTuple):
    path: tuple[str, ...]
    text: str
    start: int
    """Where `text` stands in the file, inside any quotes."""


@lru_cache(maxsize=256)  # Each file is read before the edits and after, and targets share theirs.
def read(name: str, text: str) -> list[ConfigValue]:
    if name.endswith(_NOT_SETTINGS):
        return []
    try:
        found = list(_yaml(text))
    except YAMLError:
        found = []
    return found if found or name.endswith(_YAML_SUFFIXES) else list(_lines(text))


def _yaml(text: str) -> Iterator[ConfigValue]:
    """Only the scalars that stand in a map exactly as they read. One with an anchor may be used elsewhere too."""
    line_starts = [0, *accumulate(map(len, text.splitlines(keepends=True)))]
    steps: list[Any] = []  # For each open list, its index; for each open map, its key, or None before that is read.
    for event in iter(CParser(str(text)).get_event, None):
        if isinstance(event, CollectionStartEvent):
            steps.append(None if isinstance(event, MappingStartEvent) else 0)
            continue
        if isinstance(event, CollectionEndEvent):
            steps.pop()
        elif isinstance(event, ScalarEvent) and steps and steps[-1] is None:
            steps[-1] = event.value
            continue
        elif isinstance(event, ScalarEvent) and steps and (event.value or event.style):
            mark: Any = event.start_mark
            start = line_starts[min(mark.line, len(line_starts) - 1)] + mark.column + (event.style in ("'", '"'))
            if text.startswith(event.value, start) and not event.anchor and isinstance(steps[0], str):
                yield ConfigValue(tuple(map(str, steps)), event.value, start)
        if steps:
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None


def _lines(text: str) -> Iterator[ConfigValue]:
    section: list[str] = []
    blocks: list[str] = []
    start = 0
    for line in text.split("\n"):
        if header := _SECTION.fullmatch(line):
            section = header[1].split(".")
        elif block := _OPENS_BLOCK.fullmatch(line):
            blocks.append(block[1])
        elif line.strip().startswith("}"):
            del blocks[-1:]
        elif (setting := _SETTING.fullmatch(line)) and (value := setting.lastgroup):
            path = (*section, *blocks, *setting["key"].split("."))
            yield ConfigValue(path, setting[value], start + setting.start(value))
        start += len(line) + 1


def replaced(text: str, changes: dict[ConfigValue, str]) -> str:
    for old in sorted(changes, key=lambda each: -each.start):
        text = text[: old.start] + changes[old] + text[old.start + len(old.text) :]
    return text
