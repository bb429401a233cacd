"""Writing changed data into its old text, so that comments and layout stay and the change reads as a small diff.

Each part that differs is cut out and written anew. The result is read back, and used only if it gives the data.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct
from yaml import CollectionEndEvent, CollectionStartEvent, MappingStartEvent
from yaml._yaml import CParser

from render.errors import RenderError
from render.fields import canonical, dig, same
from render.sequences import Pair, paired
from render.yamlio.reader import Reader
from render.yamlio.scalars import Styled
from render.yamlio.source import Source
from render.yamlio.writer import dump, inline

_DASH = re.compile(r"( *)-(?=\s)")


class _Node(Struct):
    start: int
    end: int
    """For a block map or list, the end of its last scalar."""
    column: int
    kind: type | None = None
    """`dict` or `list`; None for a scalar or an alias."""
    style: str = ""
    """A scalar's quote, `|` or `>`; or `flow`, for a map or list in brackets."""
    parts: list[_Node] = []
    """Items; or keys and values in turn."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, data: Any) -> str | None:
    """`text`, changed to hold `data`. None where that cannot be done, as when an alias is to differ from its anchor."""
    if re.search("[\x85\u2028\u2029]", text):  # YAML counts these as line ends.
        return None
    try:
        old, root = Reader().read(Source(text, "")), _outline(text)
        edits = _Rewriter(text).inside(root, old, data) if root.style != "flow" else None
        if edits is None:
            return None
        parts: list[str] = []
        done = 0
        for start, end, replacement in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            parts += (text[done:start], replacement)
            done = end
        result = "".join(parts) + text[done:]
        return result if same(Reader().read(Source(result, "")), data) else None
    except RenderError:
        return None


def _outline(text: str) -> _Node:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    next_event: Any = CParser(text).get_event

    def offset(mark: Any) -> int:
        return int(starts[mark.line] + mark.column)

    def node(event: Any) -> _Node:
        found = _Node(offset(event.start_mark), offset(event.end_mark), event.start_mark.column)
        if not isinstance(event, CollectionStartEvent):
            found.style = getattr(event, "style", None) or ""
            return found
        found.kind = dict if isinstance(event, MappingStartEvent) else list
        while not isinstance(inner := next_event(), CollectionEndEvent):
            found.parts.append(node(inner))
        if event.flow_style:
            found.style, found.end = "flow", offset(inner.end_mark)
        else:
            found.end = found.parts[-1].end
        return found

    next_event(), next_event()
    return node(next_event())


class _Rewriter:
    def __init__(self, text: str) -> None:
        self._text = text

    def inside(self, node: _Node, old: Any, new: Any) -> list[_Edit] | None:
        """The edits that turn one value into another where it stands. None if its key or dash must be rewritten too."""
        if same(old, new):
            return []
        is_alike = node.kind is type(old) is type(new) and bool(old and new)
        has_every_part = is_alike and len(node.parts) == len(old) * (2 if node.kind is dict else 1)
        if node.style == "flow":
            edits = self._in_flow(node, old, new) if has_every_part else None
            return edits if edits is not None or not old else [_Edit(node.start, node.end, inline(new))]
        if has_every_part:
            return self._in_map(node, old, new) if node.kind is dict else self._in_list(node, old, new)
        is_one_line = not isinstance(new, dict | list) and "\n" not in str(new)
        if node.kind is None and node.start < node.end and node.style not in ("|", ">") and is_one_line:
            keeps_the_quotes = node.style and not isinstance(new, Styled)
            written = inline(new, node.style) if keeps_the_quotes else dump(new).rstrip("\n")
            return [_Edit(node.start, node.end, written)]
        return None

    def _in_flow(self, node: _Node, old: Any, new: Any) -> list[_Edit] | None:
        """Values may change in place, and more may follow them."""
        if node.kind is dict and old.keys() <= new.keys():
            triples = [(part, old[key], new[key]) for part, key in zip(node.parts[1::2], old, strict=True)]
            more = inline({key: new[key] for key in new if key not in old})
        elif node.kind is list and len(old) <= len(new):
            triples, more = list(zip(node.parts, old, new, strict=False)), inline(new[len(old) :])
        else:
            return None
        edits = []
        for part, before, after in triples:
            if not same(before, after):
                inner = self.inside(part, before, after) if part.kind else None
                edits += inner or [_Edit(part.start, part.end, inline(after, part.style))]
        last = node.parts[-1].end
        return [*edits, _Edit(last, last, f", {more[1:-1]}")] if more[1:-1] else edits

    def _in_map(self, node: _Node, old: dict[str, Any], new: dict[str, Any]) -> list[_Edit] | None:
        keys, values, column = node.parts[::2], node.parts[1::2], node.parts[0].column
        if old.keys().isdisjoint(new):
            return None
        edits: list[_Edit] = []
        ends: dict[str, int] = {}
        is_leading = not self._starts_its_line(keys[0])  # It shares a line with a dash.
        for index, (name, key, value) in enumerate(zip(old, keys, values, strict=True)):
            if name not in new:
                start, end = (key.start, keys[index + 1].start) if is_leading else self._lines(key.start, value)
                edits.append(_Edit(start, end, ""))
                continue
            is_leading, ends[name] = False, self._line_end(value)
            inner = self.inside(value, old[name], new[name])
            edits += (
                [_Edit(key.start, ends[name], _block({name: new[name]}, column).lstrip(" "))]
                if inner is None
                else inner
            )
        place = next(iter(ends.values()))
        for name, value in new.items():  # A new key goes after the one that it follows.
            if name in ends:
                place = ends[name]
            else:
                edits.append(_Edit(place, place, _block({name: value}, column)))
        return edits

    def _in_list(self, node: _Node, old: list[Any], new: list[Any]) -> list[_Edit] | None:
        dashes = [self._dash_of(item) for item in node.parts]
        if not all(dashes):
            return None
        column, edits = len(dashes[0][1]) if dashes[0] else 0, []
        starts = [dash.start() for dash in dashes if dash]
        place = starts[0]
        for before, after in _paired(old, new):
            if before is None:
                edits.append(_Edit(place, place, _block([dig(new, after or 0)], column)))
                continue
            item, place = node.parts[before], self._line_end(node.parts[before])
            inner = None if after is None else self.inside(item, old[before], new[after])
            written = "" if after is None or inner is not None else _block([new[after]], column)
            edits += [_Edit(starts[before], place, written)] if inner is None else inner
        return edits

    def _dash_of(self, item: _Node) -> re.Match[str] | None:
        """The start of the line with an item's dash, which is the item's own or the one above."""
        start = self._text.rfind("\n", 0, item.start) + 1
        if self._starts_its_line(item):
            start = self._text.rfind("\n", 0, max(start - 1, 0)) + 1
        return _DASH.match(self._text, start)

    def _starts_its_line(self, node: _Node) -> bool:
        return not self._text[node.start - node.column : node.start].strip()

    def _line_end(self, node: _Node) -> int:
        if self._text[node.end - 1] == "\n":  # A block scalar takes its line end with it.
            return node.end
        return self._text.find("\n", node.end) + 1 or len(self._text)

    def _lines(self, start: int, last: _Node) -> tuple[int, int]:
        return self._text.rfind("\n", 0, start) + 1, self._line_end(last)


def _block(data: Any, column: int) -> str:
    return "".join(" " * column + line if line != "\n" else line for line in re.findall(".*\n", dump(data)))


def _paired(old: list[Any], new: list[Any]) -> Iterator[Pair]:
    """Items are known by their names, or else by their whole values."""
    was, now = ([canonical(dig(item, "name") or item) for item in items] for items in (old, new))
    return paired(was, now)
