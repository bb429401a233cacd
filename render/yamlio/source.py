"""The text of one YAML document, and the way back from a field to its file and line."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol

from yaml import CollectionEndEvent, MappingStartEvent, ScalarEvent, SequenceStartEvent, YAMLError
from yaml._yaml import CParser

from render.errors import Position
from render.fields import FieldPath
from render.yamlio.scalars import as_text, resolve

SLOT = "\ufdd0"
"""Brackets a value's number in a template's output. Unicode reserves this character for such uses."""


class Slots(Protocol):
    """A template's output: YAML with slots where the values go, each line traced to a template's."""

    def fill(self, scalar: str, style: str) -> Any: ...

    def position(self, line: int) -> Position: ...


class Duplicate(NamedTuple):
    path: FieldPath
    first: Position
    again: Position


class Source:
    def __init__(self, text: str, file: str, line: int = 1, slots: Slots | None = None) -> None:
        self.text = text
        self.file = file
        self.line = line
        self.slots = slots
        self.repeats_keys = False
        """Set by the reader on a suspicion; `duplicates` settles it."""

    def at_line(self, offset: int) -> Position:
        line = self.line + offset
        return self.slots.position(line) if self.slots else Position(self.file, line)

    def position(self, path: FieldPath = ()) -> Position:
        """Where a field is written; for one that is not, its nearest parent."""
        lines = self._outline[0] if self.slots else _lines_of(self.text)
        while path and path not in lines:
            path = path[:-1]
        return self.at_line(lines.get(path, 0))

    def repeated_in(self, path: FieldPath) -> dict[str | int, Position]:
        """The keys that stand twice in the map at `path`, and where each stands again."""
        return self._repeats.get(path, {})

    @cached_property
    def _repeats(self) -> dict[FieldPath, dict[str | int, Position]]:
        found: dict[FieldPath, dict[str | int, Position]] = {}
        for path, _, again in self.duplicates():
            found.setdefault(path[:-1], {}).setdefault(path[-1], again)
        return found

    def duplicates(self) -> list[Duplicate]:
        if not self.repeats_keys:
            return []
        _, duplicates = self._outline
        return duplicates

    @cached_property
    def _outline(self) -> tuple[dict[FieldPath, int], list[Duplicate]]:
        """Every field's line. A second pass over the text, paid only when there is something to report."""
        lines: dict[FieldPath, int] = {}
        duplicates: list[Duplicate] = []
        next_event: Any = CParser(self.text).get_event

        def visit(event: Any, path: FieldPath) -> None:
            if isinstance(event, SequenceStartEvent):
                index = 0
                while not isinstance(item := next_event(), CollectionEndEvent):
                    lines[*path, index] = item.start_mark.line
                    visit(item, (*path, index))
                    index += 1
            elif isinstance(event, MappingStartEvent):
                seen: dict[str, int] = {}
                while not isinstance(key := next_event(), CollectionEndEvent):
                    name, line = self._key(key), key.start_mark.line
                    if name in seen and name != "<<":
                        duplicates.append(Duplicate((*path, name), *map(self.at_line, (seen[name], line))))
                    seen[name] = lines[*path, name] = line
                    visit(next_event(), (*path, name))

        try:
            next_event(), next_event()
            if root := next_event():
                lines[()] = root.start_mark.line
                visit(root, ())
        except YAMLError:
            pass  # JSON that YAML cannot read: the lines found so far will do.
        return lines, duplicates

    def _key(self, event: Any) -> str:
        if not isinstance(event, ScalarEvent):
            return "<<"
        if self.slots and SLOT in event.value:
            return as_text(self.slots.fill(event.value, '"'))
        return event.value if event.style else as_text(resolve(event.value))


@lru_cache(maxsize=128)
def _lines_of(text: str) -> dict[FieldPath, int]:
    """Targets that share a document share its findings too."""
    lines, _ = Source(text, "")._outline
    return lines
