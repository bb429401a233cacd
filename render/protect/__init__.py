"""Putting kube-rbac-proxy in front of a port, and making everything that pointed at the port follow.

Every step states what must be true and edits only what is not, so the same code adds a new proxy, adopts
an existing one, and changes nothing on a second run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from render.errors import Position, RenderError
from render.findings import Finding
from render.image.bundle import Bundle
from render.kube.document import Document
from render.protect import bystanders, locate, monitors, policies, probes, rbac, rebind, services, sidecar, tls
from render.protect.move import Move, Run
from render.protect.settings import Protect
from render.wiring import Wiring


class Entry(NamedTuple):
    settings: Protect
    where: Callable[[], Position | None] = lambda: None


class Protected(NamedTuple):
    documents: list[Document]
    changes: list[str]
    notes: list[str]
    left_open: list[Document]
    """The workloads whose bind the user chose to keep."""
    namespace: str


def protect(
    documents: list[Document], entries: Iterable[Entry], bundle: Callable[[], Bundle], namespace: str = ""
) -> Protected:
    """Edit `documents` in place, and return them with the new objects after them.

    `namespace` is where objects that have none will be installed.
    """
    if not (entries := list(entries)):
        return Protected(documents, [], [], [], namespace)
    run = Run(Wiring(documents, namespace), bundle)
    moves = list(_plan(run, entries))
    unplaced = {move.namespace for move in moves if not move.pod.document.namespace}
    if (
        not namespace and len(unplaced) == 1 and "${" not in min(unplaced)
    ):  # Start again, now that it is known where the workload goes.
        return protect(documents, entries, bundle, unplaced.pop())
    bystanders.refuse_if_any(run, moves)
    policies.find_rules(run)
    for move in moves:
        with _blaming(move):
            rebind.rebind(move)
            sidecar.place(move)
            probes.follow(move)
            move.pod.refresh(move.sidecar)
    for move in moves:  # Only now, since one Service or policy may stand for several of the workloads.
        with _blaming(move):
            services.follow(move)
            tls.provide(move)
            rbac.configure_authorization(move)
            rbac.grant_reviews(move)
            monitors.follow(move, rbac.reader_role(move))
            policies.follow(move)
    left_open = [move.pod.document for move in moves if move.entry.keep_bind]
    return Protected(run.wiring.documents, run.changes, run.notes, left_open, namespace)


def accept_open_ports(findings: list[Finding], protected: Protected) -> list[Finding]:
    """`keepBind` is the user's word that an open port is wanted, so it warns instead of failing."""
    kept = {(document.kind, document.namespace, document.name) for document in protected.left_open}

    def is_accepted(each: Finding) -> bool:
        return each.check == "proxy-bypass" and (each.kind, each.namespace, each.name) in kept

    return [replace(each, severity="warning") if is_accepted(each) else each for each in findings]


def _plan(run: Run, entries: list[Entry]) -> Iterator[Move]:
    for settings, where in entries:
        try:
            for pod in locate.find_pods(run.wiring.pods_by_name, settings, run.wiring.namespace):
                move, planned = locate.plan(run, settings, pod), run.moves.setdefault(pod, [])
                if any(other.port == move.port for other in planned):
                    raise RenderError(f"port {move.port} of {pod} is protected twice", "keep one of the entries")
                planned.append(move)
                yield move
        except RenderError as error:
            raise error.located(where()) from None


@contextmanager
def _blaming(move: Move) -> Iterator[None]:
    try:
        yield
    except RenderError as error:
        raise error.located(move.pod.position(), str(move.pod)) from None


__all__ = ["Entry", "Protect", "Protected", "accept_open_ports", "protect"]
