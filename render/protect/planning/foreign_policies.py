"""The network policies of Cilium, Calico, Antrea and others. They are never edited, so they can only refuse."""

import re
from collections.abc import Iterator
from typing import Any

from render.fields import Map, everything, mapping, maps, sequence
from render.kube.document import Document
from render.kube.selectors import matches, may_share_namespace
from render.protect.plan import CannotProtect, Port
from render.protect.planning.free_ports import first_choice
from render.wiring import Pod, Wiring

# The fields that hold the two ends of a range of ports.
_RANGES = (("port", "endPort"), ("start", "end"))


def selecting(wiring: Wiring, pod: Pod) -> list[Document]:
    """Those that may select a pod. Only Cilium's selectors are understood."""
    return [
        policy
        for policy in wiring.foreign_policies
        if may_share_namespace(policy.namespace, pod.namespace)
        and any(_may_select(mapping(spec, "endpointSelector"), pod) for spec in _specs(policy))
    ]


def require_no_rule(wiring: Wiring, port: Port) -> None:
    """Such a rule would go on admitting scrapers to the plain port, and not to the proxy's."""
    if port.adopted:
        return
    rules = [(policy, spec.get("ingress")) for policy in selecting(wiring, port.pod) for spec in _specs(policy)]
    for policy in wiring.foreign_policies:
        egress = (rule for spec in _specs(policy) for rule in maps(spec, "egress"))
        rules += ((policy, rule) for rule in egress if _may_lead_to(rule, port.pod))
    proxy_port = port.settings.listen_port or first_choice(port)
    for policy, rule in rules:
        ranges = list(_port_ranges(rule))
        if any(number in each for each in ranges for number in port.plain) and all(proxy_port not in r for r in ranges):
            cause = f"{policy} names port {port.number}, and is of a kind that cannot be made to follow"
            fix = "patch it to name the proxy's port too, and give that as `listenPort`"
            raise CannotProtect(port.pod, cause, fix)


def _specs(policy: Document) -> list[Map]:
    return maps(policy.data, "specs") + ([mapping(policy.data, "spec")] if "spec" in policy.data else [])


def _may_select(selector: Map, pod: Pod) -> bool:
    """Cilium's keys may name their source, and it has labels of its own, which no manifest shows."""
    labels = {re.sub(r"^(?:k8s|any):", "", key): value for key, value in mapping(selector, "matchLabels").items()}
    return matches({"matchLabels": {key: labels[key] for key in labels if not re.match(r"io\.|\w+:", key)}}, pod.labels)


def _may_lead_to(rule: Map, pod: Pod) -> bool:
    if peers := maps(rule, "toEndpoints"):
        return any(_may_select(peer, pod) for peer in peers)
    leads_outside = rule.keys() & {"toFQDNs", "toCIDR", "toCIDRSet"} or sequence(rule, "toEntities") == ["world"]
    return not leads_outside


def _port_ranges(rule: Any) -> Iterator[range]:
    """Any number in a rule is taken for a port. Calico writes a range as `FIRST:LAST`."""
    for holder, key in everything([rule]):
        value = holder[key]
        texts = [f"{value.get(first)}:{value.get(last)}" for first, last in _RANGES] if isinstance(value, dict) else []
        for text in texts or [str(value)]:
            if found := re.fullmatch(r"([0-9]{1,5})(?::([0-9]{1,5}))?", text):
                yield range(int(found[1]), int(found[2] or found[1]) + 1)
