"""Findings as text, JSON, SARIF and GitHub annotations."""

from collections.abc import Callable
from inspect import getdoc
from pathlib import Path
from urllib.parse import quote

from render.checks.catalogue import every_check
from render.fields import Map
from render.findings import Finding, errors
from render.reports.text import as_json, count, one_line, printable
from render.version import __version__
from render.wiring.waivers import UNUSED


def text(findings: list[Finding]) -> str:
    return "".join(printable(str(finding)) + "\n" for finding in findings)


def summary(findings: list[Finding]) -> str:
    failed = len(errors(findings))
    return f"{count(failed, 'error')}, {count(len(findings) - failed, 'warning')}"


def json(findings: list[Finding]) -> str:
    return as_json({"findings": findings})


def sarif(findings: list[Finding]) -> str:
    descriptions = {check.id: getdoc(check.find) or check.id for check in every_check()}
    descriptions[UNUSED] = "A waiver that no longer waives anything."
    return sarif_log(descriptions, list(map(sarif_result, findings)))


def sarif_result(finding: Finding) -> Map:
    uri = Path(finding.file).as_uri() if Path(finding.file).is_absolute() else quote(finding.file)
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": max(finding.line, 1)}}
    return {
        "ruleId": finding.check,
        "level": finding.severity,
        # SARIF reads braces in a message as placeholders.
        "message": {"text": _sentence(finding).replace("{", "{{").replace("}", "}}")},
        "locations": [{"physicalLocation": place}],
    }


def sarif_log(descriptions: dict[str, str], results: list[Map]) -> str:
    rules = [
        {
            "id": check,
            "shortDescription": {"text": " ".join(full.partition("\n\n")[0].split())},
            "fullDescription": {"text": full},
        }
        for check, full in descriptions.items()
    ]
    run = {"tool": {"driver": {"name": "manifest-render", "version": __version__, "rules": rules}}, "results": results}
    return as_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def github(findings: list[Finding]) -> str:
    def data(value: str) -> str:
        return one_line(value).replace("%", "%25")

    def field(value: str) -> str:
        return data(value).replace(":", "%3A").replace(",", "%2C")

    return "".join(
        f"::{each.severity} file={field(each.file)},line={max(each.line, 1)},title={field(each.check)}"
        f"::{data(_sentence(each))}\n"
        for each in findings
    )


def _sentence(finding: Finding) -> str:
    said = ": ".join(filter(None, (finding.subject, finding.message)))
    return f"{said}. Fix: {finding.fix}" if finding.fix else said


FORMATS: dict[str, Callable[[list[Finding]], str]] = {"text": text, "json": json, "sarif": sarif, "github": github}
