"""The Service in front of the proxy: an existing one that follows the port, or a new one."""

from __future__ import annotations

from render.protect.move import Move
from render.protect.settings import option
from render.wiring import Route


def follow(move: Move) -> None:
    for route in move.routes:
        _retarget(move, route, _target(move, route))
    routes = move.wiring.routes[move.pod]
    leading = [route for route in routes if route.port == move.listen_port and route.protocol == "TCP"]
    named = [route for route in leading if move.entry.service_name in ("", route.service.document.name)]
    move.service = named[0] if named else _create(move)


def _target(move: Move, route: Route) -> str | int:
    """A number or name that leads to the proxy in every workload behind this port of the Service."""
    peers = move.run.moves_behind(route.entry)
    by_name = isinstance(route.target, str) or any(other.listen_port != move.listen_port for other in peers)
    target = move.port_name if by_name and move.port_name else move.listen_port
    if move is peers[0] and any(other.pod.resolve(target) != other.listen_port for other in peers):
        cause = f"the workloads behind {route.service.document} would have their proxies on different ports"
        raise move.refuse(cause, f"give them the same {option('listenPort', 'PORT')}")
    return target


def _retarget(move: Move, route: Route, target: str | int) -> None:
    entry, document = route.entry, route.service.document
    if route.target != target:
        move.edit(f"port {entry.get('name') or entry.get('port')} now targets the proxy", document)
        entry["targetPort"] = target
    if entry.get("appProtocol") not in (None, "https"):
        move.edit(f"port {entry.get('name') or entry.get('port')} is now https", document)
        entry["appProtocol"] = "https"


def _create(move: Move) -> Route:
    name = move.entry.service_name or move.free_name("Service", "metrics")
    if existing := move.wiring.find("Service", name, move.pod.namespace):
        raise move.refuse(
            f"{existing} exists and does not lead to this port", f"choose another {option('serviceName', 'NAME')}"
        )
    labels = move.own_labels()
    port = {
        "name": "https",
        "port": move.listen_port,
        "protocol": "TCP",
        "targetPort": move.port_name or move.listen_port,
    }
    spec = {"selector": labels, "ports": [port], "ipFamilyPolicy": "PreferDualStack"}
    move.create("v1", "Service", name, {"spec": spec}, labels=dict(labels))
    return move.wiring.routes[move.pod][-1]
