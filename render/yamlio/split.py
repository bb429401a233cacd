"""Cutting a file into its documents without reading them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from render.errors import RenderError
from render.fields import Map
from render.yamlio.reader import Reader
from render.yamlio.scalars import plain, too_deep
from render.yamlio.source import Slots, Source

# YAML forbids these markers at the start of a line inside any scalar, so a match always ends a document.
_MARKER = re.compile(r"\n(?:---|\.\.\.)(?:[ \t]*(?=\n)|[ \t]*#[^\n]*|[ \t]+)")
_CONTENT = re.compile(r"^(?!%)[ \t]*[^ \t\n#]", re.MULTILINE)
_NEXT_FIELD = re.compile(r"\n[^ \n#]")
_SPACE = re.compile(r"\s*")


class Chunk(NamedTuple):
    lead: str
    """The markers, and documents of comments alone, that stand before this one."""
    source: Source


def split(text: str, file: str, slots: Slots | None = None) -> tuple[list[Chunk], str]:
    """The documents of a file, and the markers and comments after the last."""
    text = ("\n" + text).replace("\n\ufeff", "\n")  # Files joined with `cat` keep their BOMs.
    if not text.endswith("\n"):
        text += "\n"
    chunks, line, start, counted, lead_start = [], 1, 1, 1, 1
    for marker in (*_MARKER.finditer(text), None):
        end = marker.start() + 1 if marker else len(text)
        body = text[start:end]
        if _CONTENT.search(body):
            line += text.count("\n", counted, start)
            chunks.append(Chunk(text[lead_start:start], Source(body, file, line, slots)))
            counted, lead_start = start, end
        if marker:
            start = marker.end() + (text[marker.end()] == "\n")
    return chunks, text[lead_start:]


def top_level_field(text: str, key: str) -> tuple[int, int] | None:
    """Where the lines of a field of a block map start and end."""
    if (start := text.rfind(f"\n{key}:") + 1) == 0 and not text.startswith(f"{key}:"):
        return None
    following = _NEXT_FIELD.search(text, start)
    return start, following.start() + 1 if following else len(text)


def json_values(source: Source) -> list[tuple[Any, Source]] | None:
    """The values of a JSON file, which may hold several in a row. None for any other text."""
    text, found = source.text, []
    line, counted, repeats = source.line, 0, False
    start = _skip_space(text, 0)
    if text[start : start + 1] not in ("{", "["):
        return None

    def as_map(pairs: list[tuple[str, Any]]) -> Map:
        nonlocal repeats
        result = dict(pairs)
        repeats |= len(result) < len(pairs)
        return result

    decoder = json.JSONDecoder(object_pairs_hook=as_map, parse_constant=str)
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
            if "\\u" in text[start:end] and re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)):
                raise RenderError("a \\u escape is half of a character", "give both halves of the pair, or remove it")
            value = plain(value)
        except ValueError:
            return None  # YAML in flow style, or broken: the YAML reader tells which.
        except RecursionError:
            raise too_deep().located(source.at_line(0)) from None
        except RenderError as error:
            raise error.located(source.at_line(0)) from None
        line += text.count("\n", counted, start)
        part = Source(text[start:end], source.file, line, source.slots)
        part.repeats_keys = repeats
        found.append((value, part))
        counted, start = start, _skip_space(text, end)
    return found


def _skip_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def load_all(text: str, file: str, settings: bool = False, slots: Slots | None = None) -> Iterator[tuple[Any, Source]]:
    """Every document of a YAML or JSON file that is not empty."""
    reader = Reader(settings)
    chunks, _ = split(text, file, slots)
    for _, source in chunks:
        for data, part in json_values(source) or [(reader.read(source), source)]:
            if data is not None:
                yield data, part
