"""What a check is."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from render.fields import FieldPath
from render.findings import Severity
from render.kube.document import Document
from render.wiring import Pod, Wiring


class Problem(Struct):
    """Something wrong with an object or a pod. `path` leads from it to the field, for the line number."""

    on: Document | Pod
    message: str
    fix: str
    path: FieldPath = ()
    severity: Severity = "error"
    port: int | None = None
    """The port that it is about, which a waiver may name."""


class Check(Struct):
    """`find` reads the wiring, changes nothing, and yields problems. Its docstring is the reference text."""

    id: str
    find: Callable[[Wiring], Iterable[Problem]]
    is_on_request: bool = False
    """It runs only where `deny` names it."""


def error_if(certain: object) -> Severity:
    return "error" if certain else "warning"
