"""Choosing a new proxy's port, and that port's name."""

from __future__ import annotations

import re
from itertools import chain, count

from render.fields import Map, maps, string
from render.protect.move import Move
from render.protect.settings import option
from render.wiring.nodes import host_ports, share_nodes
from render.wiring.policies import ingress_rules, rule_covers

_FIRST = 8443


def number(move: Move) -> int:
    pod, planned = move.pod, move.run.moves[move.pod]
    used = {other.port: "the app" for other in planned}
    used |= {each.port: each.container.name for each in pod.listeners if each.protocol == "TCP"}
    for other in move.run.host_pods if pod.host_network else ():
        if other is not pod and share_nodes(pod, other) is not False:
            used |= {each.port: f"{other} on the node" for each in host_ports(other) if each.listener.protocol == "TCP"}
    if port := move.entry.listen_port:
        if port in used:
            raise move.refuse(
                f"port {port} is in use by {used[port]}", f"choose another: {option('listenPort', 'PORT')}"
            )
        return port
    words = " ".join(each.value or "" for container in pod.containers for each in container.options)
    hinted = move.hinted_ports() | {int(each) for each in re.findall(r"\b84\d\d\b", words)}
    avoided = used.keys() | (hinted - move.plain_ports) | {other.entry.listen_port for other in planned}
    rules = _other_rules(move)
    closed = (port for port in range(_FIRST, _FIRST + 100) if not any(rule_covers(rule, pod, port) for rule in rules))
    return next(port for port in chain(closed, count(_FIRST)) if port not in avoided)


def name(move: Move, containers: list[Map]) -> str:
    """The plain port's name passes to the proxy, so whatever names it follows, in these files or not."""
    dangling = [route.target for route in move.routes if route.port is None and isinstance(route.target, str)]
    taken = [port.get("name") for each in containers for port in maps(each, "ports")]
    admitted = [entry.get("port") for rule in _other_rules(move) for entry in maps(rule, "ports")]
    fresh = [each for each in ("https", f"https-{move.listen_port}") if each not in admitted]
    wanted = (string(move.declared, "name"), *dangling, *fresh, f"proxy-{move.listen_port}")
    return next(
        (each for each in wanted if each and each not in taken and "${" not in each), f"rbac-{move.listen_port}"
    )


def _other_rules(move: Move) -> list[Map]:
    """Ingress rules that do not admit their peers to the plain port, and so must not come to cover the proxy's.

    If no rule admits anyone to the plain port, the others may have been written for the proxy.
    """
    rules = [rule for _, rule in ingress_rules(move.wiring.policies_on(move.pod))]
    others = [rule for rule in rules if not any(rule is each.rule for each in move.rules)]
    return others if len(others) < len(rules) else []
