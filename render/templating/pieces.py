"""What a template produces, and how that becomes YAML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from render.errors import Position, RenderError
from render.limits import MAX_BYTES
from render.yamlio.scalars import as_text, plain
from render.yamlio.source import SLOT

_SLOTS = re.compile(f"{SLOT}([0-9]+){SLOT}")


class Literal(Struct, gc=False):
    """The author's own text, which is YAML. Text that a filter adds has no file until it is written out."""

    text: str
    file: str = ""
    line: int = 0


class Value(Struct, gc=False):
    """What an expression gave, which is never YAML."""

    value: Any
    file: str = ""
    line: int = 0


Piece = Literal | Value


class Fragment(str):
    """The output of a macro or block: finished text to a filter, but its pieces when it is written out."""

    _pieces: list[Piece]

    @classmethod
    def of(cls, output: Iterable[Any], text: str | None = None) -> Fragment:
        pieces = flatten(output)
        if text is None:
            parts = [piece.text if isinstance(piece, Literal) else _readable(piece.value) for piece in pieces]
            check_size(sum(map(len, parts)))
            text = "".join(parts)
        fragment = cls(text)
        fragment._pieces = pieces
        return fragment


class YamlText(str):
    """The result of `to_yaml`."""


class Indented(Struct, frozen=True):
    """A value whose lines after the first are to start at `column`."""

    text: str
    column: int

    def lines(self, margin: int = 0) -> str:
        return re.sub(r"\n(?=.)", "\n" + " " * (self.column - margin), self.text)


def flatten(output: Iterable[Any]) -> list[Piece]:
    """Pieces with fragments opened up. What a filter block or call block returns counts as a value."""
    pieces: list[Piece] = []
    for piece in output:
        if not isinstance(piece, Piece):
            piece = Value(piece, pieces[-1].file, pieces[-1].line) if pieces else Value(piece)
        if type(piece) is Value and type(piece.value) is Fragment:
            for inner in piece.value._pieces:
                pieces.append(inner if inner.file else replace(inner, file=piece.file, line=piece.line))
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
        self.text = "".join(
            [
                piece.text if isinstance(piece, Literal) else f"{SLOT}{number}{SLOT}"
                for number, piece in enumerate(pieces)
            ]
        )

    @property
    def values(self) -> list[Any]:
        return [piece.value for piece in self._pieces if isinstance(piece, Value)]

    def fill(self, scalar: str, style: str) -> Any:
        """A parsed scalar with its values in place. One that is a bare slot keeps the value's type."""
        if not style and (alone := _SLOTS.fullmatch(scalar)):
            return self._whole(self._piece(alone[1]))
        parts = _SLOTS.split(scalar)  # Text and the numbers of slots, in turns.
        for index in range(1, len(parts), 2):
            piece = self._piece(parts[index])
            value = piece.value
            if value is None:
                raise null_in_text().located(Position(piece.file, piece.line))
            if isinstance(value, Indented) and style in ("|", ">"):
                parts[index] = value.lines(self._margin(scalar, parts[index]))
            elif type(value) is not str:
                parts[index] = _readable(value)
            else:
                parts[index] = value
        return "".join(parts)

    def _piece(self, number: str) -> Value:
        piece = self._pieces[int(number)] if int(number) < len(self._pieces) else None
        if not isinstance(piece, Value):
            raise RenderError("U+FDD0 is reserved in templates", "pass it in as a value", self.position(1))
        return piece

    @staticmethod
    def _whole(piece: Value) -> Any:
        value = piece.value
        if isinstance(value, Indented):
            if isinstance(value.text, YamlText):
                raise RenderError(
                    "`to_yaml` with `indent` would make a string here, since a value is never YAML syntax",
                    "drop both filters: `key: {{ value }}` keeps a map or list whole",
                    Position(piece.file, piece.line),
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
        for piece in self._pieces:
            for offset, part in enumerate(piece.text.split("\n") if isinstance(piece, Literal) else ["value"]):
                if offset:
                    origins.append(origins[-1])
                    blank = True
                if blank:
                    origins[-1], blank = Position(piece.file, piece.line + offset), not part.strip()
        return origins
