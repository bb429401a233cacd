"""Listing every metrics endpoint, and how each open one would be closed."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from msgspec import Struct

from render import checks
from render.image import bundle
from render.jobs.steps import Criteria
from render.manifests import inputs
from render.project.pieces import Composed
from render.protect import Entry, Protect, Request, planning
from render.protect.plan import Plan, Refusal
from render.protect.settings import EVERYTHING
from render.wiring import Pod, Wiring
from render.wiring.endpoints import State, exposures


class Endpoint(Struct, frozen=True):
    kind: str
    namespace: str
    name: str
    container: str
    """Empty where the files do not show which."""
    port: int
    state: State
    how: str
    """How it is closed; or, if it is open, how it would be."""


def audit(manifests: inputs.Manifests, config: Composed) -> list[Endpoint]:
    """An open port for which `metrics-open` is waived is left out."""
    # Several MachineConfigs may hold one static pod, each for its own nodes.
    return [each for cluster in inputs.by_cluster(manifests) for each in dict.fromkeys(_audit(cluster, config))]


def _audit(manifests: inputs.Manifests, config: Composed) -> Iterator[Endpoint]:
    criteria = Criteria.of(config, is_shared=lambda piece: True)
    wiring = criteria.wire(inputs.read(manifests), config.setting("namespace").value or "")
    is_exempt = checks.exemptions(criteria.waivers, wiring.documents)
    found = [each for pod in wiring.pods for each in exposures(wiring, pod)]
    found = [each for each in found if each.state != "open" or not is_exempt(each.pod, each.port)]
    ways = _ways_to_close(wiring, is_exempt) if any(each.state == "open" for each in found) else {}
    for each in found:
        pod, how = each.pod, ways.get((each.pod, each.port), "") if each.state == "open" else each.why
        kind = "Pod" if pod.is_static else pod.kind
        namespace = pod.namespace if pod.is_static else pod.written_namespace
        yield Endpoint(kind, namespace, pod.known_as, each.app.name if each.app else "", each.port, each.state, how)


def _ways_to_close(wiring: Wiring, is_exempt: Callable[[Pod, int], bool]) -> dict[tuple[Pod, int | None], str]:
    """What `*` would do, with NetworkPolicies where nothing else will serve."""
    wiring.namespace = wiring.namespace or "default"  # Only the proxy's binding depends on it.
    entry = Entry(Protect(workload=EVERYTHING, network_policy=True))
    plans, refusals = planning.plan(wiring, Request([entry], lambda: bundle.load(None), is_exempt))
    ways: dict[tuple[Pod, int | None], str] = {(plan.port.pod, plan.port.number): _way(plan) for plan in plans}
    return ways | {(each.pod, each.port): _obstacle(each) for each in refusals if each.pod}


def _way(plan: Plan) -> str:
    proxy = f"behind {plan.sidecar.name}" if plan.port.adopted else f"add a proxy on :{plan.sidecar.port}"
    if plan.closing.way == "loopback":
        return f"set {' '.join(map(str, plan.closing.settings))}; {proxy}"
    return f"needs --network-policy, since {plan.closing.obstacle}"


def _obstacle(refusal: Refusal) -> str:
    return f"needs your help: {refusal.error.cause}; {refusal.error.fix}"
