"""What an audit reports, of files and of a cluster alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from render.errors import Position
from render.kube.document import Document
from render.kube.workloads import workload_of
from render.wiring import Pod, Wiring
from render.wiring.exposure import METRICS_OPEN, State

RowState = State | Literal["waived", "no-sign"]
FAILING = ("open", "unknown")
ORDER = (*FAILING, "waived", "policy", "closed", "own-auth", "proxied", "loopback", "no-sign")
"""From the worst to the best."""


class Evidence(Struct, frozen=True):
    """The request that settled a port in a running cluster."""

    cluster: str
    time: str
    route: str
    url: str
    status: int | None
    """None if no HTTP answer came."""


class Endpoint(Struct, frozen=True, omit_defaults=True):
    kind: str
    namespace: str
    name: str
    container: str
    """Empty where nothing shows which."""
    port: int | None
    """None where nothing shows which."""
    state: RowState
    how: str
    """How it is closed, or would be; why that is not known; or where its waiver stands."""
    group: str = ""
    """The object's API group."""
    evidence: Evidence | None = None

    @property
    def workload(self) -> tuple[str, str, str]:
        return self.kind, self.namespace, self.name


class Audit(Struct):
    endpoints: list[Endpoint] = []
    """With a row in the state `no-sign` for each workload that has no other."""
    positions: dict[Endpoint, Position] = {}
    notes: list[str] = []
    config: str = ""
    """For `inject`, to close the ports that only the cluster showed."""

    def listed(self, with_all: bool) -> list[Endpoint]:
        return [each for each in self.endpoints if with_all or each.state != "no-sign"]


class Endpoints(list[Endpoint]):
    """An audit as the library returns it."""

    def __init__(self, audit: Audit, with_all: bool) -> None:
        super().__init__(audit.listed(with_all))
        self.config = audit.config


class Rows:
    """One row for each port of a workload, however many of its Pods and ReplicaSets show it. The worst state wins."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._rows: dict[tuple[object, ...], tuple[Endpoint, Position]] = {}

    def add(
        self,
        on: Document | Pod,
        container: str,
        port: int | None,
        state: RowState,
        how: str,
        evidence: Evidence | None = None,
    ) -> Endpoint:
        if state in FAILING and (waiver := self._wiring.waivers.describe(METRICS_OPEN, on, port)):
            state, how = "waived", f"{state}, and {waiver}"
        group, kind, namespace, name = self._named(on)
        row = Endpoint(kind, namespace, name, container, port, state, how, group, evidence)
        key = (row.workload, port, "" if port else container)
        if key not in self._rows or ORDER.index(state) < ORDER.index(self._rows[key][0].state):
            self._rows[key] = row, on.position()
        return row

    def add_to(self, audit: Audit, pods: list[Pod], why_none: Callable[[Pod], str]) -> None:
        """`why_none` gives the words for a workload that has no row."""
        ended = [f"the waiver `{each.text}` ended on {each.until}" for each in self._wiring.waivers.ended]
        audit.notes += (text for text in ended if text not in audit.notes)
        having_rows = {row.workload for row, _ in self._rows.values()}
        for pod in pods:
            if self._named(pod)[1:] not in having_rows:
                self.add(pod, "", None, "no-sign", why_none(pod))
        audit.endpoints += (row for row, _ in self._rows.values())
        audit.positions |= dict(self._rows.values())

    def _named(self, on: Document | Pod) -> tuple[str, str, str, str]:
        if not isinstance(on, Pod):
            return on.group, on.kind, on.namespace, on.name
        if on.is_static:
            return "", "Pod", on.namespace, on.known_as
        if on.is_in_bundle:
            return "apps", on.kind, on.written_namespace, on.known_as
        version, kind, name = workload_of(on.document)
        if kind != on.kind and (owner := self._wiring.find(kind, name, on.namespace)):
            version, kind, name = workload_of(owner)
        return version.rpartition("/")[0], kind, on.written_namespace, name or on.known_as
