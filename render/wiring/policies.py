"""Reading NetworkPolicies."""

from collections.abc import Iterable

from render.fields import Map, maps, strings
from render.kube.document import Document
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring.containers import port_number, protocol_of
from render.wiring.pods import Pod

NAMESPACE_LABEL = "kubernetes.io/metadata.name"
_API_SERVER_PORTS = (443, 6443, 8443)


def isolates(policy: Document, direction: str) -> bool:
    """Whether a policy restricts `Ingress` or `Egress` for the pods that it selects."""
    if types := strings(policy.data, "spec", "policyTypes"):
        return direction in types
    return direction == "Ingress" or bool(maps(policy.data, "spec", "egress"))


def ingress_rules(policies: Iterable[Document]) -> list[tuple[Document, Map]]:
    return [
        (each, rule) for each in policies if isolates(each, "Ingress") for rule in maps(each.data, "spec", "ingress")
    ]


def entry_covers(entry: Map, pod: Pod, port: int) -> bool:
    if protocol_of(entry) != "TCP":
        return False
    if entry.get("port") is None or is_unknown(assume_defaults(entry["port"])):
        return True
    first = pod.resolve(entry["port"])
    return first is not None and first <= port <= (port_number(entry.get("endPort")) or first)


def rule_covers(rule: Map, pod: Pod, port: int) -> bool:
    return not rule.get("ports") or any(entry_covers(entry, pod, port) for entry in maps(rule, "ports"))


def admits(policies: Iterable[Document], pod: Pod, port: int) -> bool:
    """Whether the policies on a pod, taken together, let anyone at all use a port."""
    isolating = [policy for policy in policies if isolates(policy, "Ingress")]
    rules = (rule for policy in isolating for rule in maps(policy.data, "spec", "ingress"))
    return pod.host_network or not isolating or any(rule_covers(rule, pod, port) for rule in rules)


def may_reach_api_server(policies: Iterable[Document], pod: Pod) -> bool:
    """The API server is not a pod in the caller's namespace, so a peer that is only a `podSelector` is no way to it."""
    isolating = [policy for policy in policies if isolates(policy, "Egress")]
    for rule in (rule for policy in isolating for rule in maps(policy.data, "spec", "egress")):
        peers = maps(rule, "to")
        leads_out = not peers or any("ipBlock" in peer or peer.get("namespaceSelector") is not None for peer in peers)
        if leads_out and any(rule_covers(rule, pod, port) for port in _API_SERVER_PORTS):
            return True
    return pod.host_network or not isolating
