"""What a check reports."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from render.errors import Position, RenderError

Severity = Literal["error", "warning"]


class Finding(Struct, frozen=True):
    """An `error` says "this cannot work, or is open". What the files cannot show is at most a `warning`."""

    check: str
    severity: Severity
    kind: str
    namespace: str
    name: str
    file: str
    line: int
    message: str
    fix: str
    group: str = ""
    """The object's API group."""
    port: int | None = None
    """The port that it is about, if it is about one."""

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}".strip()

    def __str__(self) -> str:
        parts = (str(Position(self.file, self.line)), self.severity, self.subject, f"{self.message} [{self.check}]")
        return ": ".join(filter(None, parts)) + f"\n  fix: {self.fix}"


class FindingsError(RenderError):
    """The output would hold wiring that cannot work. `findings` has the warnings too."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(str(finding) for finding in errors(findings)))
        self.findings = findings
        self.args = (findings,)


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]
