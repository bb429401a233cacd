"""The communication matrix as a table, CSV, JSON, YAML and Markdown."""

import csv
import io
from collections.abc import Callable

import msgspec

from render.compare.documented import Drift
from render.reports import tables
from render.reports.text import as_json, one_line
from render.wiring.matrix import Row
from render.yamlio.scalars import as_text
from render.yamlio.writer import dump

COLUMNS = [name[0].upper() + name[1:] for name in Row.__struct_encode_fields__]


def _cells(rows: list[Row]) -> list[list[str]]:
    return [COLUMNS, *([as_text(value) for value in msgspec.structs.astuple(row)] for row in rows)]


def _csv(rows: list[list[str]]) -> str:
    def text(cell: str) -> str:  # A spreadsheet would run a cell that starts like a formula.
        return "'" + one_line(cell) if cell.lstrip().startswith(("=", "+", "-", "@")) else one_line(cell)

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(text, row) for row in rows)
    return output.getvalue()


FORMATS: dict[str, Callable[[list[Row]], str]] = {
    "table": lambda rows: tables.plain(_cells(rows)),
    "csv": lambda rows: _csv(_cells(rows)),
    "json": lambda rows: as_json({"Ports": rows}),
    "yaml": lambda rows: dump({"Ports": msgspec.to_builtins(rows)}),
    "markdown": lambda rows: tables.markdown(_cells(rows)),
}


def drift(found: Drift, form: str) -> str:
    if form in ("json", "yaml"):
        return as_json(found) if form == "json" else dump(msgspec.to_builtins(found))
    rows = [["Change", *COLUMNS]]
    for change, listed in (("added", found.added), ("gone", found.gone)):
        rows += [[change, *cells] for cells in _cells(listed)[1:]]
    return _csv(rows) if form == "csv" else tables.markdown(rows) if form == "markdown" else tables.plain(rows)
