"""What a service mesh adds to a pod when it is admitted: ways to its ports that the manifests do not show."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from render.fields import mapping
from render.kube.selectors import label_text
from render.wiring.pods import Pod

if TYPE_CHECKING:
    from render.wiring.model import Wiring

MERGE_METRICS = "prometheus.istio.io/merge-metrics"


class Tunnel(NamedTuple):
    """A port through which meshed pods reach all the others, so that a NetworkPolicy sees only this one."""

    mesh: str
    port: int
    key: str
    values: tuple[str, ...]


_TUNNELS = (
    Tunnel("Linkerd", 4143, "linkerd.io/inject", ("enabled", "ingress")),
    Tunnel("Istio's ambient mode", 15008, "istio.io/dataplane-mode", ("ambient",)),
    Tunnel("Consul", 20000, "consul.hashicorp.com/connect-inject", ("true",)),
)


def _marks(wiring: Wiring, pod: Pod) -> dict[str, str]:
    """The labels and annotations of a pod, over those of its namespace."""
    namespace = wiring.find("Namespace", pod.namespace)
    holders = [namespace.metadata if namespace else {}, mapping(pod.template, "metadata")]
    pairs = (pair for each in holders for field in ("annotations", "labels") for pair in mapping(each, field).items())
    return {key: label_text(value).lower() for key, value in pairs}


def tunnel_of(wiring: Wiring, pod: Pod) -> Tunnel | None:
    marks = _marks(wiring, pod)
    if any(each.name == "linkerd-proxy" for each in pod.containers):
        return _TUNNELS[0]
    return next((each for each in _TUNNELS if marks.get(each.key) in each.values), None)


def republishes_metrics(wiring: Wiring, pod: Pod) -> bool:
    """Istio's agent reads the port in the pod's `prometheus.io` annotations, and serves it to anyone on 15020."""
    marks = _marks(wiring, pod)
    by_namespace = marks.get("istio-injection", "enabled" if "istio.io/rev" in marks else "") == "enabled"
    is_injected = marks.get("sidecar.istio.io/inject", "true" if by_namespace else "") == "true"
    has_agent = (is_injected and not pod.host_network) or any(each.name == "istio-proxy" for each in pod.containers)
    return has_agent and marks.get(MERGE_METRICS) != "false" and marks.get("prometheus.io/scrape") != "false"
