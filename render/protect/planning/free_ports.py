"""Choosing each new proxy's port."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count

from render.fields import Map
from render.protect.plan import CannotProtect, Closing, PolicyRule, Port
from render.protect.settings import option
from render.wiring import Pod, Wiring
from render.wiring.callers import hinted_ports
from render.wiring.links import named_port
from render.wiring.nodes import MOST_RIVALS, host_ports, placement, share_nodes
from render.wiring.policies import ingress_rules, rule_covers

_FIRST, _LAST = 8443, 65535


def first_choice(port: Port) -> int:
    """On the node, other releases have proxies too. So there it follows from the app's port, which is unique.

    It stays out of the ranges for node ports and outgoing connections, which start at 30000.
    """
    if not port.pod.host_network:
        return _FIRST
    return port.number + 10000 if port.number < 20000 else 10000 + port.number % 20000


def sharing_callers(ports: list[Port]) -> list[list[Port]]:
    """Groups whose proxies must have one port, since one Service or monitor names it for all of them."""
    users: dict[int, list[Port]] = defaultdict(list)
    for port in ports:
        for part in _shared_parts(port):
            users[part].append(port)
    groups, grouped = [], set()
    for first in (port for port in ports if port not in grouped):
        group = [first]
        grouped.add(first)
        for member in group:  # It grows as it is read.
            for other in (each for part in _shared_parts(member) for each in users.pop(part, ())):
                if other not in grouped:
                    grouped.add(other)
                    group.append(other)
        groups.append(group)
    return groups


def _shared_parts(port: Port) -> Iterator[int]:
    yield from (id(route.entry) for route in port.callers.routes)
    for scrape in port.callers.scrapes:
        if not isinstance(scrape.endpoint.get("port"), str) and named_port(scrape.endpoint):
            yield id(scrape.endpoint)


def other_rules(wiring: Wiring, port: Port, own: tuple[PolicyRule, ...]) -> list[Map]:
    """Ingress rules that do not admit their peers to the plain port, and so must not come to cover the proxy's.

    If no rule admits anyone to the plain port, the others may have been written for the proxy.
    """
    rules = [rule for _, rule in ingress_rules(wiring.policies_on(port.pod))]
    others = [rule for rule in rules if not any(rule is each.rule for each in own)]
    return others if len(others) < len(rules) else []


class FreePorts:
    """Knows which ports are taken in each pod and on the nodes, and hands out others."""

    def __init__(
        self, wiring: Wiring, closings: dict[Port, Closing], rules: dict[Port, tuple[PolicyRule, ...]]
    ) -> None:
        self._wiring, self._rules = wiring, rules
        self._in_pod: dict[Pod, dict[int, str]] = defaultdict(dict)
        self._vacated: dict[Pod, set[int]] = defaultdict(set)
        self._asked_for: dict[Pod, set[int | None]] = defaultdict(set)
        self._on_nodes: dict[int, list[Pod]] = defaultdict(list)
        self._first_on_nodes: dict[tuple[str, int], int] = {}
        for pod in wiring.pods:
            for each in host_ports(pod):
                if each.listener.protocol == "TCP":
                    self._on_nodes[each.port].append(pod)
        for port, closing in closings.items():
            self._in_pod[port.pod][closing.upstream.port] = "the app"
            self._vacated[port.pod] |= port.plain - {closing.upstream.port}
            self._asked_for[port.pod].add(port.settings.listen_port)

    def choose(self, group: list[Port]) -> dict[Port, int]:
        fixed = {port: number for port in group if (number := self._fixed(port))}
        free = [port for port in group if port not in fixed]
        chosen = dict(fixed)
        if free:
            avoided = {port: self._avoided(port) for port in free}
            number = next((each for each in fixed.values() if self._suits(avoided, each)), None) or self._next(avoided)
            chosen |= dict.fromkeys(free, number)
        for port, number in chosen.items():
            if not port.adopted:
                self._in_pod[port.pod][number] = "another proxy"
                if port.pod.host_network:
                    self._on_nodes[number].append(port.pod)
        return chosen

    def _fixed(self, port: Port) -> int | None:
        asked = port.settings.listen_port
        if port.adopted:
            return next(each.port for each in port.pod.listeners if each.is_proxy and each.container is port.adopted)
        if asked and (user := self._user(port.pod, asked)):
            fix = f"choose another: {option('listenPort', 'PORT')}"
            raise CannotProtect(port.pod, f"port {asked} is in use by {user}", fix, listenPort=None)
        return asked

    def _user(self, pod: Pod, number: int) -> str:
        users = [each.container for each in pod.on_port(number)] + [app for app in pod.apps if app.socket_on(number)]
        if users and number not in self._vacated[pod]:
            return users[0].name
        if number in self._in_pod[pod]:
            return self._in_pod[pod][number]
        if not pod.host_network:
            return ""
        for other in self._on_nodes[number][:MOST_RIVALS]:
            if other is not pod and share_nodes(pod, other) is not False:
                return f"{other} on the node"
        return ""

    def _avoided(self, port: Port) -> set[int | None]:
        """Ports that may be in use, though nothing declares them."""
        pod = port.pod
        words = " ".join(each.value or "" for container in pod.containers for each in container.options)
        hinted = hinted_ports(self._wiring, pod) | {int(each) for each in re.findall(r"\b84\d\d\b", words)}
        return {*(hinted - port.plain), *self._asked_for[pod]}

    def _suits(self, avoided: dict[Port, set[int | None]], number: int) -> bool:
        for port in avoided:
            is_crowded = port.pod.host_network and len(self._on_nodes[number]) >= MOST_RIVALS
            if number in avoided[port] or is_crowded or self._user(port.pod, number):
                return False
        return True

    def _next(self, avoided: dict[Port, set[int | None]]) -> int:
        # On the nodes, the search goes on from where it ended for pods that are placed alike.
        places = [(placement(port.pod), first_choice(port)) for port in avoided if port.pod.host_network]
        start = max((self._first_on_nodes.get(place, place[1]) for place in places), default=_FIRST)
        others = [(rule, port.pod) for port in avoided for rule in other_rules(self._wiring, port, self._rules[port])]
        closed = (each for each in range(start, _LAST) if not any(rule_covers(*pair, each) for pair in others))
        number = next(each for each in chain(closed, count(start)) if self._suits(avoided, each))
        self._first_on_nodes.update(dict.fromkeys(places, number))
        return number
