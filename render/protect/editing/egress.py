"""Egress rules that led to a plain port also lead to its proxy, and to no other pod."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from render.fields import Map, canonical, clone, mapping, maps, string
from render.kube import names
from render.kube.document import Document
from render.kube.selectors import matches
from render.protect.editing.editor import Editor, base_name
from render.protect.plan import PortPlan
from render.wiring import Pod
from render.wiring.policies import NAMESPACE_LABEL, isolates, rule_covers

_MOST_NAMED = 5
"""Up to this many workloads get a rule each. More share one, or every policy would grow with the whole cluster."""


class _Way(NamedTuple):
    """A peer and some ports, which any number of policies may have among their rules."""

    peer: Map
    rule: Map
    plans: list[PortPlan]
    policies: list[Document]


class Egress:
    """Made before the edits, while the pods' ports still have the names by which rules know them."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._ways: dict[str, _Way] = {}
        self._companions: dict[Document, Document] = {}
        for policy in editor.wiring.policies:
            for rule in maps(policy.data, "spec", "egress"):
                if rule.get("ports") and isolates(policy, "Egress"):
                    self._record(policy, rule)

    def _record(self, policy: Document, rule: Map) -> None:
        for peer in maps(rule, "to") or [{"namespaceSelector": {}}]:
            home = self._editor.wiring.namespace_of(policy) if peer.get("namespaceSelector") is None else ""
            key = canonical([peer, rule["ports"], home])
            if key not in self._ways:
                plans = [plan for pod in self._pods_of(peer, home) for plan in self._editor.plans_of.get(pod, ())]
                reached = [plan for plan in plans if any(rule_covers(rule, plan.port.pod, n) for n in plan.port.plain)]
                self._ways[key] = _Way(peer, rule, reached, [])
            self._ways[key].policies.append(policy)

    def _pods_of(self, peer: Map, home: str) -> list[Pod]:
        wiring, selector = self._editor.wiring, mapping(peer, "podSelector")
        if "ipBlock" in peer:
            return []
        if peer.get("namespaceSelector") is None:
            return wiring.select_pods(selector, home)
        wanted = mapping(peer, "namespaceSelector")
        candidates = wiring.select_pods(selector, string(wanted, "matchLabels", NAMESPACE_LABEL))
        return [pod for pod in candidates if self._may_be_in(pod, wanted)]

    def _may_be_in(self, pod: Pod, wanted: Map) -> bool:
        if found := self._editor.wiring.find("Namespace", pod.namespace):
            return matches(wanted, {**found.labels, NAMESPACE_LABEL: pod.namespace})
        # Only its namespace's name is known, and that may have any other label.
        name = {key: value for key, value in mapping(wanted, "matchLabels").items() if key == NAMESPACE_LABEL}
        terms = [term for term in maps(wanted, "matchExpressions") if term.get("key") == NAMESPACE_LABEL]
        return matches({"matchLabels": name, "matchExpressions": terms}, {NAMESPACE_LABEL: pod.namespace})

    def follow(self) -> None:
        for way in self._ways.values():
            cut_off = [plan for plan in way.plans if not rule_covers(way.rule, plan.port.pod, plan.sidecar.port)]
            if len(cut_off) <= _MOST_NAMED:
                for policy in way.policies:
                    for plan in cut_off:
                        self._add_for_one(self._editable(policy, plan), way.peer, plan)
                continue
            for rule in self._shared_rules(way.peer, cut_off):
                for policy in (self._editable(each, cut_off[0]) for each in way.policies):
                    if rule not in policy.data["spec"]["egress"]:
                        self._editor.log(policy, f"may also reach the proxies on port {rule['ports'][0]['port']}")
                        policy.data["spec"]["egress"].append(clone(rule))

    def _editable(self, policy: Document, plan: PortPlan) -> Document:
        """Policies add up, so a new one for the same pods can hold the rules that one in `existing` lacks."""
        if policy not in self._editor.wiring.existing:
            return policy
        if policy not in self._companions:
            name = names.fit(f"{policy.name}-to-{base_name(plan.port.pod)}", "metrics")
            selector = clone(mapping(policy.data, "spec", "podSelector"))
            body = {"spec": {"podSelector": selector, "policyTypes": ["Egress"], "egress": []}}
            self._companions[policy] = self._editor.create(
                plan.port.pod, policy.api_version, policy.kind, name, body, namespace=policy.namespace
            )
        return self._companions[policy]

    def _add_for_one(self, policy: Document, peer: Map, plan: PortPlan) -> None:
        pod, rules, ports = plan.port.pod, policy.data["spec"]["egress"], _ports(plan.sidecar.port)
        place: Map = {}
        if peer.get("namespaceSelector") is not None:
            # Unless the namespace is seen to have the labels that the peer asks for, they are still asked for.
            is_seen = self._editor.wiring.find("Namespace", plan.namespace)
            asked = {} if is_seen else clone(mapping(peer, "namespaceSelector"))
            labels = {**mapping(asked, "matchLabels"), NAMESPACE_LABEL: plan.namespace}
            place = {"namespaceSelector": {**asked, "matchLabels": labels}}
        for other in (each for each in maps(rules) if each.get("ports") == ports):
            for to in maps(other, "to"):
                selector = mapping(to, "podSelector")
                if to == {"podSelector": selector, **place} and matches(selector, pod.labels):
                    return
        self._editor.log(policy, f"may also reach port {plan.sidecar.port} of {pod}")
        rules.append({"to": [{"podSelector": {"matchLabels": self._editor.own_labels(pod)}, **place}], "ports": ports})

    def _shared_rules(self, peer: Map, plans: list[PortPlan]) -> Iterator[Map]:
        """The same peer, narrowed by a label that says which port a pod's proxy stands in front of."""
        by_move = defaultdict(list)
        for plan in plans:
            by_move[plan.sidecar.port, plan.port.number].append(plan.port.pod)
        for (proxy_port, plain_port), pods in by_move.items():
            key, value = f"manifest-render/proxy-{proxy_port}", str(plain_port)
            for pod in pods:
                self._editor.label(pod, key, value, "for the egress rules that lead to its proxy")
            selector = mapping(peer, "podSelector")
            narrowed = {**selector, "matchLabels": {**mapping(selector, "matchLabels"), key: value}}
            yield {"to": [{**peer, "podSelector": narrowed}], "ports": _ports(proxy_port)}


def _ports(number: int) -> list[Map]:
    return [{"port": number, "protocol": "TCP"}]
