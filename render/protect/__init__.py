"""Putting kube-rbac-proxy in front of a port, and making everything that pointed at the port follow.

`planning` gives each port a verdict: how it will be closed, or why it cannot be. Only if no port is refused does
`editing` carry the plans out, and it cannot fail. Each edit states what must be true and changes only what is not,
so the same code adds a new proxy, adopts an existing one, and changes nothing on a second run.
"""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from render.kube.document import Document
from render.protect.plan import Entry, Plan, Request
from render.protect.settings import Protect
from render.wiring import Wiring

ADDED_KINDS = (
    "Service ServiceMonitor ServiceAccount Secret ConfigMap ClusterRole ClusterRoleBinding"
    " RoleBinding NetworkPolicy Issuer Certificate"
).split()


class Protected(Struct, frozen=True):
    added: list[Document]
    plans: list[Plan]
    changes: list[str]
    notes: list[str]
    namespace: str
    """Where objects that have none will be installed, if that is known."""


def protect(wire: Callable[[str], Wiring], request: Request, namespace: str = "") -> Protected:
    """Edit the objects in place. `wire` gives their wiring, for objects with no namespace going into a given one."""
    if not request.entries:
        return Protected([], [], [], [], namespace)
    from render.protect import editing, planning

    wiring = wire(namespace)
    plans, refusals = planning.plan(wiring, request)
    unplaced = {plan.namespace for plan in plans if not plan.port.pod.written_namespace} - {""}
    if not namespace and len(unplaced) == 1 and "${" not in min(unplaced):
        return protect(wire, request, unplaced.pop())  # Start again, now that it is known where the workloads go.
    if refusals:
        from render.protect import remedies

        raise remedies.refuse(wiring, request, refusals)
    if not plans and not all(entry.is_optional for entry in request.entries):
        return Protected([], [], [], ["there is no proxy, and no open metrics port that is not waived"], namespace)
    editor = editing.carry_out(wiring, plans)
    return Protected(editor.added, plans, editor.changes, list(dict.fromkeys(editor.notes)), namespace)


__all__ = ["ADDED_KINDS", "Entry", "Protect", "Protected", "Request", "protect"]
