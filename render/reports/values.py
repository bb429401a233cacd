"""A target's values as a table and as JSON."""

from collections.abc import Callable

from render.jobs.values import SetValue
from render.reports import tables
from render.reports.text import as_json
from render.yamlio.writer import inline

_WIDEST = 60


def _table(values: list[SetValue]) -> str:
    has_charts = any(each.source for each in values)
    has_unset = any(each.unset for each in values)
    rows = [[*["For"] * has_charts, "Value", "Is", "Set at", *["Takes"] * has_unset]]
    for each in values:
        text = "" if each.unset == "required" else inline(each.value)
        shown = text if len(text) <= _WIDEST else text[: _WIDEST - 3] + "..."
        place = f"{each.file}:{each.line}" if each.file else f"({each.unset})" if each.unset else "--set"
        rows.append([*[each.source or "(target)"] * has_charts, each.path, shown, place, *[each.takes] * has_unset])
    return tables.plain(rows)


FORMATS: dict[str, Callable[[list[SetValue]], str]] = {
    "table": _table,
    "json": lambda values: as_json({"values": values}),
}
