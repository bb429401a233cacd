"""Waiving a check for an object, and noticing a waiver that has outlived its finding."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from msgspec import Struct

from render.errors import Position, RenderError, suggest
from render.fields import string
from render.findings import Finding
from render.kube.document import Document
from render.wiring import Pod

ANNOTATION = "manifest-render/waive"
UNUSED = "waiver-unused"


class Waiver(Struct, frozen=True):
    text: str
    """`CHECK`, or `CHECK:NAME`, where NAME may be led by a kind, a namespace, or both: `Service/ns/name`.

    For `metrics-open`, `:PORT` may follow.
    """
    where: Callable[[], Position | None] = lambda: None
    quiet: bool = False
    """Not reported when unused, as when it is shared with other targets."""


class Denial(NamedTuple):
    """A check whose warnings are to count as errors."""

    check: str
    where: Callable[[], Position | None] = lambda: None


class Waivers:
    def __init__(self, waivers: Iterable[Waiver], documents: list[Document], known: list[str]) -> None:
        self._known = known
        self._given: dict[tuple[str, str], Waiver] = {}
        for waiver in waivers:
            check, _, name = (part.strip() for part in waiver.text.partition(":"))
            if check not in (*known, UNUSED):
                raise RenderError(
                    f"cannot waive `{check}`: there is no such check", suggest(check, known), waiver.where()
                )
            self._given[check, name.lower()] = waiver
        self._annotated = {
            (check, document): None
            for document in documents
            if "annotations" in document.metadata
            for check in string(document.annotations, ANNOTATION).replace(",", " ").split()
        }
        self._used: set[object] = set()

    def covers(self, check: str, on: Document | Pod, port: int | None = None) -> bool:
        document = on.document if isinstance(on, Pod) else on
        namespace = on.written_namespace if isinstance(on, Pod) else on.namespace
        names = {""}
        for kind, name in ((on.kind, on.name), (document.kind, document.name)):
            names |= {name, f"{kind}/{name}", f"{namespace}/{name}", f"{kind}/{namespace}/{name}"}
        if port:
            names |= {f"{name}:{port}" for name in names if name}
        found: list[object] = [key for name in names if (key := (check, name.lower())) in self._given]
        if (check, document) in self._annotated:
            found.append((check, document))
        self._used.update(found)
        return bool(found)

    def unused(self, idle: Collection[str]) -> list[Finding]:
        """The `idle` checks have not run, so nothing is known of their waivers."""
        if (UNUSED, "") in self._given:
            return []
        findings = [
            Finding(
                UNUSED,
                "warning",
                "",
                "",
                "",
                *(waiver.where() or ("--waive", 0)),
                f"`{waiver.text}` waives nothing",
                "remove it",
            )
            for key, waiver in self._given.items()
            if key not in self._used and not waiver.quiet and key[0] not in idle
        ]
        for check, document in self._annotated:
            if (check, document) not in self._used and check not in idle:
                at = document.position("metadata", "annotations", ANNOTATION)
                fix = "remove it" if check in self._known else suggest(check, self._known)
                who = (document.kind, document.namespace, document.name)
                findings.append(Finding(UNUSED, "warning", *who, *at, f"`{check}` waives nothing", fix))
        return findings
