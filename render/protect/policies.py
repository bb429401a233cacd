"""NetworkPolicies follow the port, and admit no peer that they did not admit before."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from render.document import Document
from render.fields import Map, clone, mapping, maps, same
from render.protect.move import Move, Run
from render.wiring import Pod
from render.wiring.pods import known_namespace, port_number
from render.wiring.policies import entry_covers, isolates, rule_covers
from render.wiring.selectors import matches

_NAMESPACE_LABEL = "kubernetes.io/metadata.name"


class Rule(NamedTuple):
    policy: Document
    rule: Map
    peer: Map | None = None
    """For an egress rule, the entry of `to` that holds the pod. None for an ingress rule."""


def find_rules(run: Run) -> dict[Move, list[Rule]]:
    """The rules that let traffic reach each plain port. To be called before the pods are edited."""
    candidates: dict[Pod, list[Rule]] = defaultdict(list)
    for pod in run.moves:
        for policy in (each for each in run.wiring.policies[pod] if isolates(each, "Ingress")):
            candidates[pod] += [Rule(policy, rule) for rule in maps(policy.data, "spec", "ingress")]
    for policy in run.wiring.by_kind["NetworkPolicy"]:
        for rule in maps(policy.data, "spec", "egress") if policy.group == "networking.k8s.io" else ():
            for peer in (maps(rule, "to") or [{"namespaceSelector": {}}]) if rule.get("ports") else ():
                for pod in _peer_pods(run, policy, peer):
                    candidates[pod].append(Rule(policy, rule, peer))
    return {
        move: [each for each in candidates[pod] if any(rule_covers(each.rule, pod, port) for port in move.plain_ports)]
        for pod, moves in run.moves.items()
        for move in moves
        if not pod.host_network
    }


def _peer_pods(run: Run, policy: Document, peer: Map) -> list[Pod]:
    if "ipBlock" in peer:
        return []
    if peer.get("namespaceSelector") is None:
        return run.wiring.pod_index.select(mapping(peer, "podSelector"), known_namespace(policy))

    def in_namespace(pod: Pod) -> bool:
        name = pod.namespace or run.namespace
        found = run.wiring.find("Namespace", name)
        return matches(mapping(peer, "namespaceSelector"), {**(found.labels if found else {}), _NAMESPACE_LABEL: name})

    pods = run.wiring.pod_index.select(mapping(peer, "podSelector"), "")
    return [pod for pod in pods if pod in run.moves and in_namespace(pod)]


def follow(move: Move, rules: list[Rule]) -> None:
    port: Map = {"port": move.listen_port, "protocol": "TCP"}
    shared: list[Map] = []
    for policy, rule, peer in rules:
        if peer is not None:
            _follow_egress(move, policy, rule, peer, port)
        elif _is_ours_alone(move, policy, rule):
            _follow_ingress(move, policy, rule, port)
        elif not _is_admitted(move, rule):
            peers = {"from": clone(rule["from"])} if rule.get("from") else {}
            shared.append({**peers, "ports": [dict(port)]})
    if shared:  # Adding the port to a policy that covers other pods would open it on those too.
        spec = {"podSelector": {"matchLabels": move.own_labels()}, "policyTypes": ["Ingress"], "ingress": shared}
        move.create("networking.k8s.io/v1", "NetworkPolicy", move.free_name("NetworkPolicy", "metrics"), {"spec": spec})


def _is_ours_alone(move: Move, policy: Document, rule: Map) -> bool:
    """Whether every pod that the policy selects makes this same move."""
    return any(mapping(policy.data, "spec", "podSelector").values()) and all(
        any(
            (each.plain_ports, each.listen_port) == (move.plain_ports, move.listen_port)
            for each in move.run.moves.get(pod, ())
        )
        for pod in move.run.policed_by(policy)
    )


def _is_admitted(move: Move, rule: Map) -> bool:
    return any(
        rule_covers(other, move.pod, move.listen_port)
        and (not other.get("from") or same(other["from"], rule.get("from")))
        for policy in move.wiring.policies[move.pod]
        for other in maps(policy.data, "spec", "ingress")
    )


def _follow_ingress(move: Move, policy: Document, rule: Map, port: Map) -> None:
    pod = move.pod
    old_name = move.declared.get("name")
    stale = [
        entry
        for entry in maps(rule, "ports")
        if "endPort" not in entry
        and entry.get("protocol") in (None, "TCP")
        and not entry_covers(entry, pod, move.listen_port)
        and (port_number(entry.get("port")) in move.plain_ports or (old_name and entry.get("port") == old_name))
    ]
    covered = rule_covers(rule, pod, move.listen_port)
    if covered and not stale:
        return
    move.edit(f"admits the same peers to port {move.listen_port} in place of the plain port", policy)
    if not covered and stale:
        stale.pop(0)["port"] = move.listen_port
    elif not covered:
        rule["ports"].append(dict(port))
    rule["ports"] = [entry for entry in rule["ports"] if not any(entry is each for each in stale)]


def _follow_egress(move: Move, policy: Document, rule: Map, peer: Map, port: Map) -> None:
    if rule_covers(rule, move.pod, move.listen_port):
        return
    target = {"podSelector": {"matchLabels": move.own_labels()}}
    if peer.get("namespaceSelector") is not None:
        target["namespaceSelector"] = {"matchLabels": {_NAMESPACE_LABEL: move.namespace}}
    added = {"to": [target], "ports": [dict(port)]}
    if added not in policy.data["spec"]["egress"]:
        move.edit(f"may also reach port {move.listen_port} of {move.pod}", policy)
        policy.data["spec"]["egress"].append(added)
