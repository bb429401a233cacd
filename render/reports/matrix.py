"""The communication matrix as a table, CSV, JSON, YAML and Markdown."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable

import msgspec

from render.reports import as_json, one_line, tables
from render.wiring.matrix import Row
from render.yamlio.scalars import as_text
from render.yamlio.writer import dump

COLUMNS = [name[0].upper() + name[1:] for name in Row.__struct_encode_fields__]


def _cells(rows: list[Row], escape: Callable[[str], str] = str) -> list[list[str]]:
    return [COLUMNS, *([escape(as_text(value)) for value in msgspec.structs.astuple(row)] for row in rows)]


def as_csv(rows: list[Row]) -> str:
    def text(cell: str) -> str:  # A spreadsheet would run a cell that starts like a formula.
        return "'" + one_line(cell) if cell.lstrip().startswith(("=", "+", "-", "@")) else one_line(cell)

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(_cells(rows, text))
    return output.getvalue()


FORMATS: dict[str, Callable[[list[Row]], str]] = {
    "table": lambda rows: tables.plain(_cells(rows)),
    "csv": as_csv,
    "json": as_json,
    "yaml": lambda rows: dump(msgspec.to_builtins(rows)),
    "markdown": lambda rows: tables.markdown(_cells(rows)),
}
