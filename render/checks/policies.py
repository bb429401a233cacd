"""The check that NetworkPolicies let each known caller through."""

from collections.abc import Iterator
from functools import cache

from render.checks.base import Problem, error_if
from render.fields import FieldPath, maps
from render.kube.document import Document
from render.kube.placeholders import is_unknown
from render.wiring import Pod, Wiring, policies
from render.wiring.webhooks import called_by_the_server


def policy_blocks_port(wiring: Wiring) -> Iterator[Problem]:
    """The NetworkPolicies on a pod admit nobody to its proxy, or to a port that a monitor, webhook or APIService calls.

    Policies name the pod's port, not the Service's. It is only a warning where they admit just pods to a port that the
    API server calls, or where egress rules leave a proxy no way to the API server.
    """
    if not wiring.policies:
        return

    @cache
    def has_unknowns() -> bool:
        return any(is_unknown(str(each.data.get("spec"))) for each in wiring.policies)

    called = called_by_the_server(wiring)
    for pod in wiring.pods:
        if not (selecting := wiring.policies_on(pod)):
            continue
        its = f"its NetworkPolicies ({', '.join(policy.name for policy in selecting)})"
        certain = not has_unknowns() and any(wiring.namespace_of(each) == pod.namespace for each in selecting)
        for port, (what, path) in _needed(wiring, pod, called[pod]).items():
            if not policies.admits(selecting, pod, port):
                fix = f"add an ingress rule that admits its caller to port {port}"
                yield Problem(pod, f"{its} admit nobody to port {port}{what}", fix, path, error_if(certain), port)
            elif port in called[pod] and _admits_only_pods(selecting, pod, port):
                fix = "the API server is usually no pod: admit it by `ipBlock`, or admit everyone to that port"
                yield Problem(pod, f"{its} admit only pods to port {port}{what}", fix, path, "warning", port)
        for listener in (each for each in pod.listeners if each.is_proxy):
            if not policies.may_reach_api_server(selecting, pod):
                message = f"{its} seem to leave {listener.container.name} no way to the API server"
                yield Problem(
                    pod, message, "add an egress rule for the API server's port", listener.container.path, "warning"
                )


def _needed(wiring: Wiring, pod: Pod, called: dict[int, Document]) -> dict[int, tuple[str, FieldPath]]:
    """The ports that something must reach, each with words for that, and its place."""
    found = {port: f", which {caller} calls" for port, caller in called.items()}
    for scrape in wiring.scrapes[pod]:
        if scrape.port and not scrape.implied and (pod.on_port(scrape.port) or scrape.port in pod.metrics_ports()):
            found[scrape.port] = f", which {scrape.monitor.document} scrapes"
    found |= {each.port: f" of {each.container.name}" for each in pod.listeners if each.is_proxy}
    return {port: (what, next((each.path for each in pod.on_port(port)), ())) for port, what in found.items()}


def _admits_only_pods(selecting: list[Document], pod: Pod, port: int) -> bool:
    rules = [rule for _, rule in policies.ingress_rules(selecting) if policies.rule_covers(rule, pod, port)]
    admits_others = (not rule.get("from") or any("ipBlock" in peer for peer in maps(rule, "from")) for rule in rules)
    return bool(rules) and not pod.host_network and not any(admits_others)
