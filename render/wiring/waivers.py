"""Waiving a check for an object, and noticing a waiver that has outlived its finding."""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, date, datetime

from msgspec import Struct, to_builtins

from render.errors import Position, RenderError, suggest
from render.fields import string
from render.findings import Finding
from render.kube.document import Document
from render.settings import Settings
from render.wiring.pods import Pod

ANNOTATION = "manifest-render/waive"
UNUSED = "waiver-unused"


class WaiverSettings(Settings, omit_defaults=True):
    """A waiver with its reason, or with an end."""

    check: str
    """As a waiver is written by itself: `CHECK[:NAME[:PORT]]`."""
    reason: str = ""
    until: str = ""
    """The last day on which it applies, in UTC: 2030-12-31."""

    def __post_init__(self) -> None:
        try:
            self.until = self.until and date.fromisoformat(self.until).isoformat()
        except ValueError:
            raise RenderError(f"`until` is {self.until!r}", "write a date, like 2030-12-31") from None


class Waiver(Struct, frozen=True):
    text: str
    """`CHECK`, or `CHECK:NAME`, where NAME may be led by a kind, a namespace, or both: `Service/ns/name`.

    For `metrics-open`, `:PORT` may follow.
    """
    where: Callable[[], Position | None] = lambda: None
    quiet: bool = False
    """Not reported when unused, as when it is shared with other targets."""
    reason: str = ""
    until: str = ""

    @property
    def has_ended(self) -> bool:
        return bool(self.until) and self.until < datetime.now(UTC).date().isoformat()

    def as_written(self) -> object:
        return (
            to_builtins(WaiverSettings(self.text, self.reason, self.until)) if self.reason or self.until else self.text
        )


class Waivers:
    def __init__(self, waivers: Iterable[Waiver], documents: list[Document]) -> None:
        self.given: dict[tuple[str, str], Waiver] = {}
        self.ended: list[Waiver] = []
        for waiver in waivers:
            if waiver.has_ended:
                self.ended.append(waiver)
                continue
            check, _, name = (part.strip() for part in waiver.text.partition(":"))
            self.given[check, name.lower()] = waiver
        self._annotated = {
            (check, document): None
            for document in documents
            if "annotations" in document.metadata
            for check in string(document.annotations, ANNOTATION).replace(",", " ").split()
        }

    def covering(self, check: str, on: Document | Pod, port: int | None = None) -> list[object]:
        """The waivers that apply, each as a key to hand to `unused`."""
        if not self.given and not self._annotated:
            return []
        document = on.document if isinstance(on, Pod) else on
        namespace = on.written_namespace if isinstance(on, Pod) else on.namespace
        names = {""}
        for kind, name in ((on.kind, on.name), (document.kind, document.name)):
            names |= {name, f"{kind}/{name}", f"{namespace}/{name}", f"{kind}/{namespace}/{name}"}
        if port:
            names |= {f"{name}:{port}" for name in names if name}
        found: list[object] = [key for name in names if (key := (check, name.lower())) in self.given]
        return [*found, (check, document)] if (check, document) in self._annotated else found

    def describe(self, check: str, on: Document | Pod, port: int | None) -> str:
        """Where the waiver that applies stands, and what it says. Empty if none does."""
        found = self.covering(check, on, port)
        for waiver in (each for key, each in self.given.items() if key in found):
            where = f"at {at}" if (at := waiver.where()) else f"by the option {waiver.text}"
            return (
                f"waived {where}"
                + f" until {waiver.until}" * bool(waiver.until)
                + f": {waiver.reason}" * bool(waiver.reason)
            )
        document = on.document if isinstance(on, Pod) else on
        at = document.position("metadata", "annotations", ANNOTATION) if found else None
        return f"waived by its own annotation {ANNOTATION}, at {at}" if at else ""

    def unused(self, used: Collection[object], idle: Collection[str], known: list[str]) -> Iterator[Finding]:
        """The `idle` checks have not run, so nothing is known of their waivers."""
        if (UNUSED, "") in self.given:
            return
        for waiver in self.ended:
            file, line = waiver.where() or ("--waive", 0)
            message = f"`{waiver.text}` ended on {waiver.until}"
            yield Finding(UNUSED, "warning", "", "", "", file, line, message, "remove it, or give it a later `until`")
        for key, waiver in self.given.items():
            if key not in used and not waiver.quiet and key[0] not in idle:
                file, line = waiver.where() or ("--waive", 0)
                yield Finding(UNUSED, "warning", "", "", "", file, line, f"`{waiver.text}` waives nothing", "remove it")
        for check, document in self._annotated:
            if (check, document) not in used and check not in idle:
                at = document.position("metadata", "annotations", ANNOTATION)
                fix = "remove it" if check in known else suggest(check, known)
                who = (document.kind, document.namespace, document.name)
                yield Finding(UNUSED, "warning", *who, *at, f"`{check}` waives nothing", fix, document.group)
