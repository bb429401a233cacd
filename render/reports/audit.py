"""Metrics endpoints as a table, Markdown and JSON."""

from collections.abc import Callable

from render.jobs.audit import Endpoint
from render.reports import tables
from render.reports.text import as_json, count


def _rows(endpoints: list[Endpoint]) -> list[list[str]]:
    rows = [["State", "Workload", "Container", "Port", "How"]]
    for each in sorted(endpoints, key=lambda each: each.state != "open"):
        name = f"{each.namespace}/{each.name}" if each.namespace else each.name
        rows.append([each.state, f"{each.kind} {name}", each.container, str(each.port), each.how])
    return rows


def summary(endpoints: list[Endpoint]) -> str:
    return f"{sum(each.state == 'open' for each in endpoints)} of {count(len(endpoints), 'metrics endpoint')} open"


FORMATS: dict[str, Callable[[list[Endpoint]], str]] = {
    "table": lambda endpoints: tables.plain(_rows(endpoints)) if endpoints else "",
    "markdown": lambda endpoints: tables.markdown(_rows(endpoints)),
    "json": lambda endpoints: as_json({"endpoints": endpoints}),
}
