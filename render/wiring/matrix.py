"""The communication matrix: the ports that nodes must accept, from the files alone."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from render.wiring import Pod, Wiring
from render.wiring.binds import scope_of
from render.wiring.containers import Listener, port_number, protocol_of
from render.wiring.nodes import groups_of, host_ports, node_groups


class Row(Struct, frozen=True, rename="camel"):
    """The fields, and their order, are those of openshift-kni/commatrix."""

    direction: str
    protocol: str
    port: int
    namespace: str
    service: str
    pod: str
    container: str
    node_group: str
    optional: bool = False


def matrix(wiring: Wiring, all_ports: bool = False) -> list[Row]:
    groups = node_groups(wiring.pods)
    order = {group: place for place, group in enumerate(groups)}
    rows = [
        Row("Ingress", protocol, port, pod.namespace, service, pod.name, container, group)
        for pod in wiring.pods
        for protocol, port, service, container in _ports(wiring, pod, all_ports)
        for group in groups_of(pod, groups)
    ]
    rows += _node_ports(wiring, groups)
    return sorted(dict.fromkeys(rows), key=lambda row: (order[row.node_group], row.port, row.protocol))


def _ports(wiring: Wiring, pod: Pod, all_ports: bool) -> Iterator[tuple[str, int, str, str]]:
    routes = wiring.routes[pod]
    on_host = list(host_ports(pod))
    found: list[tuple[Listener, int]] = [
        (each.listener, each.port) for each in on_host if scope_of(each.host) != "loopback"
    ]
    if all_ports and not pod.host_network:
        found += [(each, each.port) for each in pod.listeners if each.scope != "loopback"]
    for listener, port in found:
        # A port that one container declares on behalf of another counts once, for the one that binds it.
        if listener.bind or not any(each.bind for each in pod.on_port(listener.port, listener.protocol)):
            leading = (route for route in routes if route.leads_to(listener))
            yield (
                listener.protocol,
                port,
                next((route.service.document.name for route in leading), ""),
                listener.container.name,
            )
    for route in routes if pod.host_network or all_ports else ():
        if route.port and not pod.on_port(route.port, route.protocol):  # Only the Service shows this one.
            only = pod.containers[0].name if len(pod.containers) == 1 else ""
            yield route.protocol, route.port, route.service.document.name, only


def _node_ports(wiring: Wiring, groups: list[str]) -> Iterator[Row]:
    """Every node accepts a node port, wherever the pods run."""
    for service in wiring.services:
        pod = service.pods[0] if service.pods else None
        health = {"nodePort": service.document.data.get("spec", {}).get("healthCheckNodePort")} if service.ports else {}
        for entry in (*(entry for _, entry in service.ports), health):
            if port := port_number(entry.get("nodePort")):
                container = next((each.container.name for each in pod.behind(entry)), "") if pod else ""
                for group in groups:
                    yield Row(
                        "Ingress",
                        protocol_of(entry),
                        port,
                        service.namespace,
                        service.document.name,
                        pod.name if pod else "",
                        container,
                        group,
                    )
