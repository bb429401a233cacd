"""The step `protect`: plan every port, and then edit or refuse."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from render.findings import Finding
from render.kube.document import Document
from render.protect.plan import Entry, Refusal, Request
from render.protect.planning import locate
from render.wiring import Pod, Wiring
from render.wiring.exposure import METRICS_OPEN

ADDED_KINDS = (
    "Service ServiceMonitor ServiceAccount Secret ConfigMap ClusterRole ClusterRoleBinding"
    " RoleBinding NetworkPolicy Issuer Certificate"
).split()


class Protected(Struct, frozen=True):
    added: list[Document]
    proxies: int
    changes: list[str]
    notes: list[str]
    namespace: str
    """Where objects that have none will be installed, if that is known."""
    refused: list[Finding] = []


def protect(wire: Callable[[str], Wiring], request: Request, namespace: str = "") -> Protected:
    """Edit the objects in place. `wire` gives their wiring, for objects with no namespace going into a given one."""
    if not request.entries:
        return Protected([], 0, [], [], namespace)
    from render.protect.editing.carry_out import carry_out  # 5 ms, which a run that protects nothing is spared.
    from render.protect.planning import planner

    wiring = wire(namespace)
    plans, refusals = planner.plan(wiring, request)
    unplaced = {plan.namespace for plan in plans if not plan.port.pod.written_namespace} - {""}
    if not namespace and len(unplaced) == 1 and "${" not in min(unplaced):
        return protect(wire, request, unplaced.pop())  # Start again, now that it is known where the workloads go.
    refused: dict[tuple[Pod, int | None], Finding] = {}
    # Leaving one port out can stop another, which shares a Service with it.
    while request.keeps_going and refusals and all(each.pod for each in refusals):
        refused |= {(each.pod, each.port): _as_finding(each.pod, each) for each in refusals if each.pod}
        plans, refusals = planner.plan(wiring, replace(request, left_out=refused))
    if refusals:
        from render.protect import remedies

        raise remedies.refuse(wiring, request, refusals)
    if not plans and not refused and not all(entry.is_optional for entry in request.entries):
        return Protected([], 0, [], ["there is no proxy, and no open metrics port that is not waived"], namespace)
    editor = carry_out(wiring, plans)
    notes = list(dict.fromkeys(editor.notes))
    return Protected(editor.added, len(plans), editor.changes, notes, namespace, list(refused.values()))


def _as_finding(pod: Pod, refusal: Refusal) -> Finding:
    group, kind, namespace, name, _ = pod.document.identity
    file, line = refusal.error.at or pod.position()
    message = f"not protected: {refusal.error.cause}"
    return Finding(
        METRICS_OPEN, "error", kind, namespace, name, file, line, message, refusal.error.fix, group, refusal.port
    )


def record_consent(wiring: Wiring, entries: list[Entry]) -> None:
    """Note `keepBind` and `networkPolicy` in the record of each port for which an entry gives them."""
    if any(entry.settings.keep_bind or entry.settings.network_policy for entry in entries):
        ports, _ = locate.find_ports(wiring, [entry._replace(is_optional=True) for entry in entries])
        for port in ports:
            port.exposure.keeps_its_bind = bool(port.settings.keep_bind)
            port.exposure.trusts_policies = bool(port.settings.network_policy)
