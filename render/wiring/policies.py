"""Reading NetworkPolicies."""

from __future__ import annotations

from collections.abc import Iterable

from render.fields import Map, maps, strings
from render.kube.document import Document
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring.pods import Pod, port_number, protocol_of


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


def admits(policies: Iterable[Document], pod: Pod, port: int, direction: str = "Ingress") -> bool:
    """Whether the policies on a pod, taken together, let anyone at all use a port."""
    isolating = [policy for policy in policies if isolates(policy, direction)]
    rules = (rule for policy in isolating for rule in maps(policy.data, "spec", direction.lower()))
    return pod.host_network or not isolating or any(rule_covers(rule, pod, port) for rule in rules)
