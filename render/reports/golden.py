"""The outcome of `render test` as text and as JUnit XML."""

from render.compare.golden import Outcome
from render.reports.text import printable


def text(outcomes: list[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        if outcome.status != "passed" or outcome.report:
            lines += [
                f"{outcome.status.upper()} {outcome.target}",
                *("  " + line for line in outcome.report.splitlines()),
            ]
    counts = {status: sum(each.status == status for each in outcomes) for status in ("passed", "failed", "updated")}
    lines.append(", ".join(f"{number} {status}" for status, number in counts.items() if number or status != "updated"))
    return printable("\n".join(lines)) + "\n"


def junit(outcomes: list[Outcome]) -> str:
    from xml.etree import ElementTree

    failed = [each for each in outcomes if each.status == "failed"]
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="render", tests=str(len(outcomes)), failures=str(len(failed)), errors="0"
    )
    for outcome in outcomes:
        case = ElementTree.SubElement(suite, "testcase", classname="render.golden", name=printable(outcome.target))
        if outcome.status == "failed":
            report = printable(outcome.report)
            ElementTree.SubElement(case, "failure", message=report.partition("\n")[0]).text = report
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
