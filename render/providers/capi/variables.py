"""Filling in `${VAR:=default}` as clusterctl does."""

import re
from contextlib import suppress
from typing import Any

from render.errors import Position, RenderError
from render.fields import Map, same
from render.kube.placeholders import PLACEHOLDER
from render.templating.pieces import Literal, Output, Piece, Value
from render.yamlio.reader import Reader
from render.yamlio.rewrite import rewrite
from render.yamlio.scalars import as_text
from render.yamlio.source import SLOT, Source

_HARMLESS = re.compile(r"(?:[\w./+=-]|:(?!$))*")


def substitute(text: str, file: str, variables: Map) -> Output:
    """Fill in a file's placeholders before it is parsed, so that the quotes around each decide its type.

    A value that YAML could take for syntax goes in as a template's value does, and stays text.
    """
    pieces: list[Piece] = []
    has_default: dict[str, bool] = {}
    missing: dict[str, int] = {}

    def expand(text: str, line: int, is_a_default: bool = False) -> None:
        end = 0
        for found in PLACEHOLDER.finditer(text):
            pieces.append(Literal(text[end : found.start()], file, line))
            line += text.count("\n", end, found.start())
            end, (name, default, function) = found.end(), found.groups()
            if name is None:
                pieces.append(Literal("$$" if is_a_default else "$", file, line))
                continue
            if function:
                fix = "use ${VAR} or ${VAR:=default}"
                raise RenderError(f"${{{name}{function}}} is not supported", fix, Position(file, line))
            value = variables.get(name)
            # clusterctl asks only a variable's first occurrence whether it has a default, and never one in a default.
            if not is_a_default and not has_default.setdefault(name, bool(default)) and value is None:
                missing.setdefault(name, line)
            if value is None or value == "":
                expand(default or "", line, is_a_default=True)
            elif _HARMLESS.fullmatch(as_text(value)):
                pieces.append(Literal(as_text(value), file, line))
            else:
                pieces.append(Value(value, file, line))
        pieces.append(Literal(text[end:], file, line))

    expand(text, 1)
    if missing:
        fix = f"set each in `values.variables`, as in --set variables.{min(missing)}=..."
        raise RenderError(f"no value for {', '.join(sorted(missing))}", fix, Position(file, min(missing.values())))
    return _WithFilesInside(pieces)


class _WithFilesInside(Output):
    """Components hold files of credentials as text, and a value must not be syntax in those either."""

    def fill(self, scalar: str, style: str) -> Any:
        text = super().fill(scalar, style)
        if style not in ("|", ">") and "\n" not in scalar:
            return text
        slots = list(re.finditer(f"{SLOT}([0-9]+){SLOT}", scalar))
        values = [self._piece(slot[1]) for slot in slots]
        if isinstance(meant := _as_yaml(scalar, Output(self._pieces)), dict):
            is_meant_as_yaml = any(as_text(each.value).startswith(("[", "{")) for each in values)
            written = _as_yaml(text)
            if same(written, meant) or (is_meant_as_yaml and written is not None):
                return text
            if mended := rewrite(scalar, meant):
                return mended
        for slot, piece in zip(slots, values, strict=True):
            quote = scalar[slot.start() - 1 : slot.start()]
            is_quoted = quote in ("'", '"') and scalar.startswith(quote, slot.end())
            if is_quoted and re.search(rf"(?<!\\){quote}|\n", as_text(piece.value)):
                cause = "a variable's value holds a quote mark or a line break, which would end its text in this file"
                raise RenderError(cause, "escape it as that file's format wants", Position(piece.file, piece.line))
        return text


def _as_yaml(text: str, slots: Output | None = None) -> Any:
    with suppress(RenderError):
        return Reader().read(Source(text, "", slots=slots))
    return None
