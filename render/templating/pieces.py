"""What a template produces, and how that becomes YAML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from render.errors import Position, RenderError
from render.limits import MAX_BYTES
from render.yamlio.scalars import as_text, plain
from render.yamlio.source import SLOT

Piece = tuple[bool, Any, str, int]
"""Whether it is the author's literal text; that text, or a value; and the template's file and line."""

_SLOTS = re.compile(f"{SLOT}([0-9]+){SLOT}")


class Fragment(str):
    """The output of a macro or block: finished text to a filter, but its pieces when it is written out."""

    _pieces: list[Piece]

    @classmethod
    def of(cls, output: Iterable[Any], text: str | None = None) -> Fragment:
        pieces = flatten(output)
        if text is None:
            parts = [_readable(piece[1]) for piece in pieces]
            check_size(sum(map(len, parts)))
            text = "".join(parts)
        fragment = cls(text)
        fragment._pieces = pieces
        return fragment


class YamlText(str):
    """The result of `to_yaml`."""


class Indented(NamedTuple):
    """A value whose lines after the first are to start at `column`."""

    text: str
    column: int

    def lines(self, margin: int = 0) -> str:
        return re.sub(r"\n(?=.)", "\n" + " " * (self.column - margin), self.text)


def flatten(output: Iterable[Any]) -> list[Piece]:
    """Pieces with fragments opened up. What a filter block or call block returns counts as a value."""
    pieces: list[Piece] = []
    for piece in output:
        if type(piece) is not tuple:
            piece = (False, piece, *(pieces[-1][2:] if pieces else ("", 0)))
        if type(piece[1]) is Fragment:
            pieces += [inner if inner[2] else (inner[0], inner[1], piece[2], piece[3]) for inner in piece[1]._pieces]
            check_size(len(pieces) * 16)
        else:
            pieces.append(piece)
    return pieces


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise RenderError(f"the output passes the limit of {MAX_BYTES >> 20} MiB", "make the template write less")


def null_in_text() -> RenderError:
    return RenderError(
        "a null value is used as text", "set the value, or give a fallback with `| default('...', true)`"
    )


def _readable(value: Any) -> str:
    return value.lines() if isinstance(value, Indented) else as_text(value)


def _slot_indentation(text: str) -> dict[str, int]:
    """For each slot's number, the indentation of the line that holds it."""
    lines = (line for line in text.split("\n") if SLOT in line)
    return {number: len(line) - len(line.lstrip(" ")) for line in lines for number in _SLOTS.findall(line)}


class Output:
    """Pieces as YAML text with slots, ready for the reader."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        parts = [piece[1] if piece[0] else f"{SLOT}{index}{SLOT}" for index, piece in enumerate(pieces)]
        check_size(sum(len(piece[1]) for piece in pieces if isinstance(piece[1], str)))
        self.text = "".join(parts)

    def fill(self, scalar: str, style: str) -> Any:
        """A parsed scalar with its values in place. One that is a bare slot keeps the value's type."""
        parts = _SLOTS.split(scalar)
        if not style and len(parts) == 3 and not parts[0] and not parts[2]:
            return self._whole(self._piece(parts[1]))
        for index in range(1, len(parts), 2):
            piece = self._piece(parts[index])
            value = piece[1]
            if value is None:
                raise null_in_text().located(Position(*piece[2:]))
            if isinstance(value, Indented) and style in ("|", ">"):
                parts[index] = value.lines(self._margin(scalar, parts[index]))
            elif type(value) is not str:
                parts[index] = _readable(value)
            else:
                parts[index] = value
        return "".join(parts)

    def _piece(self, number: str) -> Piece:
        if int(number) >= len(self._pieces):
            raise RenderError("U+FDD0 is reserved in templates", "pass it in as a value", self.position(1))
        return self._pieces[int(number)]

    @staticmethod
    def _whole(piece: Piece) -> Any:
        value = piece[1]
        if isinstance(value, Indented):
            if isinstance(value.text, YamlText):
                raise RenderError(
                    "`to_yaml` with `indent` would make a string here, since a value is never YAML syntax",
                    "drop both filters: `key: {{ value }}` keeps a map or list whole",
                    Position(*piece[2:]),
                )
            return value.lines()
        return plain(value)

    def _margin(self, scalar: str, number: str) -> int:
        """The indentation that YAML took off the block scalar which holds this slot."""
        return self._indentation[number] - _slot_indentation(scalar)[number]

    @cached_property
    def _indentation(self) -> dict[str, int]:
        return _slot_indentation(self.text)

    def position(self, line: int) -> Position:
        return self._origins[min(line, len(self._origins)) - 1]

    @cached_property
    def _origins(self) -> list[Position]:
        """For each line of the text, the template line that wrote its first character."""
        origins: list[Position] = [Position("")]
        blank = True
        for literal, content, file, line in self._pieces:
            for offset, part in enumerate(content.split("\n") if literal else ["value"]):
                if offset:
                    origins.append(origins[-1])
                    blank = True
                if blank:
                    origins[-1], blank = Position(file, line + offset), not part.strip()
        return origins
