"""NetworkPolicies follow the port, and admit no peer that they did not admit before."""

from __future__ import annotations

from render.fields import Map, clone, mapping, maps, same
from render.kube.document import Document
from render.kube.selectors import matches
from render.protect.move import Move, Rule, Run
from render.wiring import Pod
from render.wiring.pods import port_number
from render.wiring.policies import entry_covers, ingress_rules, rule_covers

_NAMESPACE_LABEL = "kubernetes.io/metadata.name"


def find_rules(run: Run) -> None:
    """Give each move the rules that let traffic reach its plain port. To be called before the pods are edited."""
    candidates = {pod: [Rule(*each) for each in ingress_rules(run.wiring.policies_on(pod))] for pod in run.moves}
    moves = [move for planned in run.moves.values() for move in planned]
    numbers = {port for move in moves for port in move.plain_ports}
    for policy in run.wiring.policies:
        for rule in maps(policy.data, "spec", "egress"):
            if any(
                port_number(each.get("port")) in (None, *numbers) or "endPort" in each for each in maps(rule, "ports")
            ):
                for peer in maps(rule, "to") or [{"namespaceSelector": {}}]:
                    for pod in _peer_pods(run, policy, peer):
                        candidates[pod].append(Rule(policy, rule, peer))
    for move in moves:
        move.rules = [
            each
            for each in candidates[move.pod]
            if any(rule_covers(each.rule, move.pod, port) for port in move.plain_ports)
        ]


def _peer_pods(run: Run, policy: Document, peer: Map) -> list[Pod]:
    """The workloads being protected that an egress rule's peer stands for."""
    wiring, selector = run.wiring, mapping(peer, "podSelector")
    if "ipBlock" in peer:
        return []
    if peer.get("namespaceSelector") is None:
        return [pod for pod in wiring.select_pods(selector, wiring.namespace_of(policy)) if pod in run.moves]

    def in_namespace(pod: Pod) -> bool:
        found = wiring.find("Namespace", pod.namespace)
        return matches(
            mapping(peer, "namespaceSelector"), {**(found.labels if found else {}), _NAMESPACE_LABEL: pod.namespace}
        )

    pods = wiring.select_pods(selector, "") if selector else run.moves
    return [pod for pod in pods if pod in run.moves and in_namespace(pod)]


def follow(move: Move) -> None:
    port: Map = {"port": move.listen_port, "protocol": "TCP"}
    shared: list[Map] = []
    for policy, rule, peer in move.rules:
        if peer is not None:
            _follow_egress(move, policy, rule, peer, port)
        elif _is_ours_alone(move, policy):
            _follow_ingress(move, policy, rule, port)
        elif not _is_admitted(move, rule):
            peers = {"from": clone(rule["from"])} if rule.get("from") else {}
            shared.append({**peers, "ports": [dict(port)]})
    if shared:  # Adding the port to a policy that covers other pods would open it on those too.
        spec = {"podSelector": {"matchLabels": move.own_labels()}, "policyTypes": ["Ingress"], "ingress": shared}
        move.create("networking.k8s.io/v1", "NetworkPolicy", move.free_name("NetworkPolicy", "metrics"), {"spec": spec})


def _is_ours_alone(move: Move, policy: Document) -> bool:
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
        for _, other in ingress_rules(move.wiring.policies_on(move.pod))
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
