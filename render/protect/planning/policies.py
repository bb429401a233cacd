"""Which rules of NetworkPolicies must follow a port, and whether a policy can close it."""

from render.fields import Map, everything, mapping, maps
from render.kube.document import Document
from render.kube.kinds import qualified_kind
from render.kube.placeholders import is_unknown
from render.kube.selectors import matches, may_share_namespace
from render.protect.plan import CannotProtect, PolicyRule, Port
from render.wiring import Pod, Wiring
from render.wiring.policies import ingress_rules, rule_covers

# Other projects' policies, by their group and kind, and the field that selects their pods where that is a selector.
_FOREIGN = {
    ("cilium.io", "CiliumNetworkPolicy"): "endpointSelector",
    ("cilium.io", "CiliumClusterwideNetworkPolicy"): "endpointSelector",
    ("projectcalico.org", "NetworkPolicy"): "",
    ("projectcalico.org", "GlobalNetworkPolicy"): "",
    ("crd.projectcalico.org", "NetworkPolicy"): "",
    ("crd.projectcalico.org", "GlobalNetworkPolicy"): "",
    ("crd.antrea.io", "NetworkPolicy"): "",
    ("crd.antrea.io", "ClusterNetworkPolicy"): "",
    ("policy.networking.k8s.io", "AdminNetworkPolicy"): "",
    ("policy.networking.k8s.io", "BaselineAdminNetworkPolicy"): "",
}


def rules_admitting(wiring: Wiring, port: Port) -> tuple[PolicyRule, ...]:
    return tuple(
        PolicyRule(policy, rule)
        for policy, rule in ingress_rules(wiring.policies_on(port.pod))
        if any(rule_covers(rule, port.pod, number) for number in port.plain)
    )


def why_none_can_close(wiring: Wiring, port: Port) -> str:
    """Empty if a NetworkPolicy can close the port, and leave every other as it is."""
    pod = port.pod
    if pod.is_on_host(port.number):
        return "no NetworkPolicy closes a port on the host"
    if port.exposure.scope == "address":
        return "it listens only on the pod's address, where the proxy does not look for it"
    if foreign := _foreign_policies(wiring, pod):
        return f"{foreign[0]} may select it too, and a NetworkPolicy could widen what that admits"
    for policy in wiring.policies_on(pod):
        spec = mapping(policy.data, "spec")
        if any(
            is_unknown(holder[key])
            for holder, key in everything([maps(rule, "ports") for rule in maps(spec, "ingress")])
        ):
            return f"the ports of {policy} are not settled until it is installed"
        if not isinstance(spec.get("podSelector") or {}, dict) or not _is_well_formed(mapping(spec, "podSelector")):
            return f"the `podSelector` of {policy} is malformed"
    return ""


def _is_well_formed(selector: Map) -> bool:
    labels, terms = selector.get("matchLabels") or {}, selector.get("matchExpressions") or []
    return isinstance(labels, dict) and isinstance(terms, list)


def require_no_foreign_rule(wiring: Wiring, port: Port) -> None:
    """Such a rule would go on admitting scrapers to the plain port, and not to the proxy's."""
    if port.adopted:
        return
    numbers = {str(number) for number in port.plain}
    for policy in _foreign_policies(wiring, port.pod):
        rules = [
            mapping(policy.data, "spec").get("ingress"),
            [each.get("ingress") for each in maps(policy.data, "specs")],
        ]
        if any(
            str(holder[key]) in numbers for holder, key in everything(rules) if not isinstance(holder[key], dict | list)
        ):
            cause = f"{policy} names port {port.number}, and is of a kind that cannot be made to follow"
            raise CannotProtect(
                port.pod, cause, "patch it to name the proxy's port instead, and give that as `listenPort`"
            )


def _foreign_policies(wiring: Wiring, pod: Pod) -> list[Document]:
    found = []
    for (group, kind), field in _FOREIGN.items():
        for policy in wiring.by_kind[qualified_kind(group, kind)]:
            if policy.group == group and may_share_namespace(policy.namespace, pod.namespace):
                labels = mapping(policy.data, "spec", field, "matchLabels")
                # Cilium also selects by labels of its own, which have a prefix.
                plain = {
                    key.removeprefix("k8s:"): value
                    for key, value in labels.items()
                    if not key.startswith(("k8s:io.", "io."))
                }
                if matches({"matchLabels": plain}, pod.labels):
                    found.append(policy)
    return found
