"""An audit as a table, Markdown, JSON and SARIF."""

from collections import Counter
from collections.abc import Callable

from render.fields import Map
from render.findings import Finding, Severity
from render.jobs.endpoints import FAILING, Audit, Endpoint
from render.reports import findings, tables
from render.reports.text import as_json, count, markdown_block

_RULES = {
    "metrics-open": "A metrics port that anyone who can reach the pod can read.",
    "metrics-unknown": "A sign of metrics that the audit could not settle.",
}
_FIRST = (*FAILING, "waived")


def _rows(endpoints: list[Endpoint]) -> list[list[str]]:
    def rank(each: Endpoint) -> int:
        return _FIRST.index(each.state) if each.state in _FIRST else len(_FIRST) + (each.state == "no-sign")

    is_live = any(each.evidence for each in endpoints)
    rows = [["State", "Workload", "Container", "Port", "How", *["Evidence"] * is_live]]
    for each in sorted(endpoints, key=rank):
        name = f"{each.namespace}/{each.name}" if each.namespace else each.name
        rows.append([each.state, f"{each.kind} {name}", each.container, str(each.port or ""), each.how])
        if is_live:
            rows[-1].append(f"{each.evidence.status or 'no answer'} from {each.evidence.url}" if each.evidence else "")
    return rows


def summary(audit: Audit) -> str:
    states = Counter(each.state for each in audit.endpoints)
    text = f"{states['open']} of {count(len(audit.listed(False)), 'metrics endpoint')} open"
    text += "".join(f", {states[state]} {state}" for state in ("unknown", "waived") if states[state])
    if states["no-sign"]:
        text += f"; {count(states['no-sign'], 'workload')} with no sign of metrics"
    if first := min((each.evidence for each in audit.endpoints if each.evidence), key=lambda e: e.time, default=None):
        text += f" (in {first.cluster} at {first.time}, route {first.route})"
    return text


def _table(audit: Audit, with_all: bool) -> str:
    return tables.plain(_rows(audit.listed(with_all))) if audit.listed(with_all) else ""


def _markdown(audit: Audit, with_all: bool) -> str:
    config = "\n" + markdown_block(audit.config.splitlines(), "yaml") if audit.config else ""
    return tables.markdown(_rows(audit.listed(with_all))) + config


def _json(audit: Audit, with_all: bool) -> str:
    quiet = len(audit.endpoints) - len(audit.listed(False))
    more = {"workloadsWithNoSign": quiet, "notes": audit.notes, "config": audit.config}
    return as_json({"endpoints": audit.listed(with_all), **{key: value for key, value in more.items() if value}})


def _sarif(audit: Audit, with_all: bool) -> str:
    """What is open or unknown is a result, and what is waived is a suppressed one."""
    results = []
    for each in audit.endpoints:
        if each.state not in _FIRST:
            continue
        is_unknown = each.state == "unknown" or (each.state == "waived" and each.how.startswith("unknown"))
        severity: Severity = "warning" if is_unknown else "error"
        # A cluster has no files, but code scanning demands one.
        file, line = audit.positions.get(each) or ("/".join(filter(None, ("cluster", *each.workload))), 1)
        message = f"{f'port {each.port}' if each.port else 'it'} is {each.state}: {each.how}"
        check = "metrics-unknown" if is_unknown else "metrics-open"
        result: Map = findings.sarif_result(Finding(check, severity, *each.workload, file, line, message, ""))
        result["properties"] = each
        if each.state == "waived":
            result["suppressions"] = [{"kind": "external", "justification": each.how}]
        results.append(result)
    return findings.sarif_log(_RULES, results)


FORMATS: dict[str, Callable[[Audit, bool], str]] = {
    "table": _table,
    "markdown": _markdown,
    "json": _json,
    "sarif": _sarif,
}
