"""Filling in `${VAR:=default}` as clusterctl does."""

from __future__ import annotations

from render.errors import Position, RenderError
from render.fields import Map
from render.kube.placeholders import PLACEHOLDER
from render.patterns import lazy
from render.templating.pieces import Literal, Output, Piece, Value
from render.yamlio.scalars import as_text

_HARMLESS = lazy(r"(?:[\w./+=-]|:(?!$))*")


def substitute(text: str, file: str, variables: Map) -> Output:
    """Fill in a file's placeholders before it is parsed, so that the quotes around each decide its type.

    A value that YAML could take for syntax goes in as a template's value does, and stays text.
    """
    pieces: list[Piece] = []
    has_default: dict[str, bool] = {}
    missing: dict[str, int] = {}

    def expand(text: str, line: int) -> None:
        end = 0
        for found in PLACEHOLDER.finditer(text):
            pieces.append(Literal(text[end : found.start()], file, line))
            line += text.count("\n", end, found.start())
            end, (name, default, function) = found.end(), found.groups()
            if name is None:
                pieces.append(Literal("$", file, line))
                continue
            if function:
                fix = "use ${VAR} or ${VAR:=default}"
                raise RenderError(f"${{{name}{function}}} is not supported", fix, Position(file, line))
            value = variables.get(name)
            # clusterctl asks only a variable's first occurrence whether it has a default.
            if not has_default.setdefault(name, bool(default)) and value is None:
                missing.setdefault(name, line)
            if value is None or value == "":
                expand(default or "", line)
            elif _HARMLESS.fullmatch(as_text(value)):
                pieces.append(Literal(as_text(value), file, line))
            else:
                pieces.append(Value(value, file, line))
        pieces.append(Literal(text[end:], file, line))

    expand(text, 1)
    if missing:
        fix = f"set each in `values.variables`, as in --set variables.{min(missing)}=..."
        raise RenderError(f"no value for {', '.join(sorted(missing))}", fix, Position(file, min(missing.values())))
    return Output(pieces)
