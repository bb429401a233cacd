"""Which rules of NetworkPolicies must follow a port, and whether a policy can close it."""

from render.fields import Map, everything, mapping, maps
from render.kube.placeholders import is_unknown
from render.protect.plan import CannotProtect, PolicyRule, Port
from render.protect.planning import foreign_policies
from render.wiring import Wiring, mesh
from render.wiring.policies import admits, ingress_rules, rule_covers


def rules_admitting(wiring: Wiring, port: Port) -> tuple[PolicyRule, ...]:
    return tuple(
        PolicyRule(policy, rule)
        for policy, rule in ingress_rules(wiring.policies_on(port.pod))
        if any(rule_covers(rule, port.pod, number) for number in port.plain)
    )


def require_a_way_in(wiring: Wiring, port: Port, proxy_port: int) -> None:
    """Who is to read through the proxy follows from who could reach the port. For a named one, the checks say this."""
    own = [each for each in wiring.policies_on(port.pod) if each not in wiring.existing]
    if not (port.is_named or port.adopted or any(admits(own, port.pod, each) for each in (*port.plain, proxy_port))):
        cause = f"its NetworkPolicies admit nobody to port {port.number}, so no scraper could reach a proxy"
        raise CannotProtect(port.pod, cause, f"add an ingress rule that admits the scraper to port {proxy_port}")


def why_none_can_close(wiring: Wiring, port: Port) -> str:
    """Empty if a NetworkPolicy can close the port, and leave every other as it is."""
    pod = port.pod
    if pod.is_on_host(port.number):
        return "no NetworkPolicy closes a port on the host"
    if port.exposure.scope == "address":
        return "it listens only on the pod's address, where the proxy does not look for it"
    if tunnel := mesh.tunnel_of(wiring, pod):
        return f"with {tunnel.mesh}, meshed pods reach it through port {tunnel.port}, which no policy can tell apart"
    for policy, _ in rules_admitting(wiring, port):
        if policy in wiring.existing:
            return f"{policy}, which is in `existing`, admits callers to it"
    if foreign := foreign_policies.selecting(wiring, pod):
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
