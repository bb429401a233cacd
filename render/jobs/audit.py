"""Listing every metrics endpoint, and how each open one would be closed."""

from collections.abc import Iterator

from msgspec import Struct

from render.image import bundle
from render.jobs.criteria import Criteria
from render.manifests import inputs
from render.options.sections import Composed
from render.protect.plan import Entry, PortPlan, Request
from render.protect.planning import planner
from render.protect.settings import EVERYTHING, Protect
from render.wiring import Pod, Wiring
from render.wiring.exposure import State
from render.wiring.mesh import MERGE_METRICS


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
    group: str = ""
    """The workload's API group."""


def audit(manifests: inputs.Manifests, config: Composed) -> list[Endpoint]:
    """An open port for which `metrics-open` is waived is left out."""
    # Several MachineConfigs may hold one static pod, each for its own nodes.
    return [each for cluster in inputs.by_cluster(manifests) for each in dict.fromkeys(_audit(cluster, config))]


def _audit(manifests: inputs.Manifests, config: Composed) -> Iterator[Endpoint]:
    wiring = Criteria.of(config).wire_input(manifests, inputs.read(manifests))
    found = [
        each
        for pod in wiring.own_pods
        for each in wiring.metrics_of(pod)
        if not (each.state == "open" and each.is_waived)
    ]
    ways = _ways_to_close(wiring) if any(each.state == "open" for each in found) else {}
    for each in found:
        pod, container = each.pod, each.app.name if each.app else ""
        how = ways.get((pod, each.port), "") if each.state == "open" else each.evidence
        if pod.is_static:
            yield Endpoint("Pod", pod.namespace, pod.known_as, container, each.port, each.state, how)
        else:
            group = "apps" if pod.is_in_bundle else pod.document.group
            yield Endpoint(pod.kind, pod.written_namespace, pod.known_as, container, each.port, each.state, how, group)


def _ways_to_close(wiring: Wiring) -> dict[tuple[Pod, int | None], str]:
    """What the planner says for `*`, with NetworkPolicies where nothing else will serve."""
    request = Request([Entry(Protect(workload=EVERYTHING, network_policy=True))], lambda: bundle.load(None))
    plans, refusals = planner.plan(wiring, request)
    homeless = {each.pod for each in refusals if "namespace" in each.remedy}
    if homeless:
        wiring.namespace = "default"  # Only the proxy's binding depends on it.
        plans, refusals = planner.plan(wiring, request)

    ways: dict[tuple[Pod, int | None], str] = {}
    for plan in plans:
        first = "needs --namespace; then " if plan.port.pod in homeless else ""
        ways[plan.port.pod, plan.port.number] = first + _way(plan)
    for each in refusals:
        if each.pod:
            ways[each.pod, each.port] = f"needs your help: {each.error.cause}; {each.error.fix}"
    return ways


def _way(plan: PortPlan) -> str:
    if plan.closing.way == "policy":
        return f"needs --network-policy, since {plan.closing.obstacle}"
    in_files = (f"{setting} to {text}" for setting, text in plan.closing.in_files)
    settings = " ".join([*map(str, plan.closing.settings), *in_files])
    if not settings:
        settings = (
            "the proxy to turn away other accounts" if plan.port.exposure.everyones_path else f"{MERGE_METRICS}=false"
        )
    proxy = f"behind {plan.sidecar.name}" if plan.port.adopted else f"add a proxy on :{plan.sidecar.port}"
    return f"set {settings}; {proxy}"
