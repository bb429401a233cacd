"""Listing every metrics endpoint that some manifests show, and how each open one would be closed."""

from collections.abc import Sequence

from render.errors import RenderError
from render.fields import dig
from render.image import bundle
from render.jobs.criteria import Criteria, protect_entries
from render.jobs.endpoints import Audit, Rows
from render.kube.workloads import controller_of
from render.manifests import inputs
from render.options.sections import Composed
from render.protect.plan import Entry, PortPlan, Refusal, Request
from render.protect.planning import planner
from render.protect.settings import EVERYTHING, Protect
from render.wiring import Pod, Wiring
from render.wiring.doubts import doubts
from render.wiring.mesh import MERGE_METRICS


def require_one_subject(config: Composed, has_manifests: bool, is_live: bool, has_live_options: object) -> None:
    if is_live and (has_manifests or any(each.section.source is None for each in config.having("existing"))):
        raise RenderError("an audit of a cluster reads no manifests", "audit either the files or the cluster")
    if has_live_options and not is_live:
        raise RenderError("`context` and `direct` are for an audit of a cluster", "add --cluster")


def audit(manifests: inputs.Manifests, config: Composed) -> Audit:
    found, criteria = Audit(), Criteria.of(config)
    for cluster in inputs.by_cluster(manifests):
        wiring = criteria.wire_input(cluster, inputs.read(cluster))
        pods = [pod for pod in wiring.own_pods if not _is_history(pod)]
        exposures = [each for pod in pods for each in wiring.metrics_of(pod)]
        is_any_open = any(each.state == "open" and not each.is_waived for each in exposures)
        ways = Ways(wiring, config) if is_any_open else None
        rows = Rows(wiring)
        for each in exposures:
            how = ways.how(each.pod, each.port) if ways and each.state == "open" else ""
            rows.add(each.pod, each.app.name if each.app else "", each.port, each.state, how or each.evidence)
        for doubt in doubts(wiring):
            if not (isinstance(doubt.on, Pod) and _is_history(doubt.on)):
                rows.add(doubt.on, doubt.container, doubt.port, "unknown", doubt.reason)
        rows.add_to(found, pods, lambda pod: "nothing shows any metrics")
    return found


def _is_history(pod: Pod) -> bool:
    """In a dump of a cluster: a ReplicaSet of an old revision, or a Pod or Job that has finished."""
    data = pod.document.data
    is_old = pod.kind == "ReplicaSet" and dig(data, "spec", "replicas") == 0
    has_finished = dig(data, "status", "phase") in ("Succeeded", "Failed") or dig(data, "status", "completionTime")
    return bool((is_old or has_finished) and controller_of(pod.document))


class Ways:
    """What `inject` would do to each port, for `*` and the config's entries. A policy is the last resort."""

    def __init__(self, wiring: Wiring, config: Composed, more: Sequence[Protect] = ()) -> None:
        own = [entry._replace(is_optional=True) for entry in protect_entries(config)]
        self._may_use_policies = bool(config.setting("networkPolicy").value)
        entries = [Entry(Protect(workload=EVERYTHING, network_policy=True)), *own]
        entries += (Entry(each, is_default=True) for each in more)
        request = Request(entries, lambda: bundle.load(None))
        plans, refusals = planner.plan(wiring, request)
        self._homeless = {each.pod for each in refusals if "namespace" in each.remedy}
        if self._homeless:
            wiring.namespace = "default"  # Only the proxy's binding depends on it.
            plans, refusals = planner.plan(wiring, request)
        self.verdicts: dict[tuple[Pod | None, int | None], PortPlan | Refusal] = {
            **{(plan.port.pod, plan.port.number): plan for plan in plans},
            **{(each.pod, each.port): each for each in refusals},
        }

    def how(self, pod: Pod, port: int) -> str:
        verdict = self.verdicts.get((pod, port)) or self.verdicts.get((pod, None))
        if isinstance(verdict, Refusal):
            return f"needs your help: {verdict.error.cause}; {verdict.error.fix}"
        return ("needs --namespace; then " if pod in self._homeless else "") + self._way(verdict) if verdict else ""

    def _way(self, plan: PortPlan) -> str:
        closing, exposure = plan.closing, plan.port.exposure
        proxy = f"behind {plan.sidecar.name}" if plan.port.adopted else f"add a proxy on :{plan.sidecar.port}"
        if closing.way == "policy" and not self._may_use_policies:
            return f"needs --network-policy, since {closing.obstacle}"
        if closing.way == "kept":
            return f"needs your help: `keepBind` leaves it open; {proxy}"
        settings = [*map(str, closing.settings), *(f"{setting} to {text}" for setting, text in closing.in_files)]
        if closing.way == "policy":
            settings = ["a NetworkPolicy to close it"]
        elif exposure.everyones_path and not settings:
            settings = ["the proxy to turn away other accounts"]
        elif exposure.state == "open" and not settings:
            settings = [f"{MERGE_METRICS}=false"]
        return f"set {' '.join(settings)}; {proxy}" if settings else ""
