"""Ingress rules follow the port, and admit no peer that they did not admit before."""

from render.fields import Map, clone, maps, same
from render.kube.document import Document
from render.protect.editing.editor import Editor
from render.protect.plan import PortPlan
from render.wiring.containers import port_number
from render.wiring.policies import admits, entry_covers, ingress_rules, rule_covers


def follow(editor: Editor, plan: PortPlan) -> None:
    pod = plan.port.pod
    for_this_pod: list[Map] = []
    for policy, rule in plan.policy_rules:
        if _all_move_alike(editor, plan, policy):
            _follow_ingress(editor, plan, policy, rule)
        elif not _is_admitted(editor, plan, rule):
            peers = {"from": clone(rule["from"])} if rule.get("from") else {}
            for_this_pod.append({**peers, "ports": [_proxy_port(plan)]})
    if not plan.policy_rules and _only_existing_policies_deny(editor, plan):
        for_this_pod.append({"ports": [_proxy_port(plan)]})
    if for_this_pod:  # Adding the port to a policy that covers other pods would open it on those too.
        spec = {
            "podSelector": {"matchLabels": editor.own_labels(pod)},
            "policyTypes": ["Ingress"],
            "ingress": for_this_pod,
        }
        name = editor.free_name(pod, "NetworkPolicy", "metrics")
        editor.create(pod, "networking.k8s.io/v1", "NetworkPolicy", name, {"spec": spec})


def _only_existing_policies_deny(editor: Editor, plan: PortPlan) -> bool:
    """A default deny that is kept outside the release stays in force for every port but the proxy's."""
    pod, selecting = plan.port.pod, editor.wiring.policies_on(plan.port.pod)
    own = [each for each in selecting if each not in editor.wiring.existing]
    is_kept_out = not admits(selecting, pod, plan.sidecar.port)
    return is_kept_out and admits([each for each in own if each not in editor.added], pod, plan.port.number)


def _proxy_port(plan: PortPlan) -> Map:
    return {"port": plan.sidecar.port, "protocol": "TCP"}


def _all_move_alike(editor: Editor, plan: PortPlan, policy: Document) -> bool:
    """Whether every pod that the policy selects makes this same move."""
    return (plan.port.plain, plan.sidecar.port) in editor.moves_shared_under(policy)


def _is_admitted(editor: Editor, plan: PortPlan, rule: Map) -> bool:
    pod = plan.port.pod
    for _, other in ingress_rules(editor.wiring.policies_on(pod)):
        has_these_peers = not other.get("from") or same(other["from"], rule.get("from"))
        if has_these_peers and rule_covers(other, pod, plan.sidecar.port):
            return True
    return False


def _follow_ingress(editor: Editor, plan: PortPlan, policy: Document, rule: Map) -> None:
    pod, number = plan.port.pod, plan.sidecar.port

    def is_stale(entry: Map) -> bool:
        if "endPort" in entry or entry.get("protocol") not in (None, "TCP") or entry_covers(entry, pod, number):
            return False
        return port_number(entry.get("port")) in plan.port.plain

    stale = list(filter(is_stale, maps(rule, "ports")))
    is_covered = rule_covers(rule, pod, number)
    if is_covered and not stale:
        return
    editor.log(policy, f"admits the same peers to port {number} in place of the plain port")
    if not is_covered and stale:
        stale.pop(0)["port"] = number
    elif not is_covered:
        rule["ports"].append(_proxy_port(plan))
    rule["ports"] = [entry for entry in rule["ports"] if not any(entry is each for each in stale)]
