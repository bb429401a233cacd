"""The Service in front of the proxy: an existing one that follows the port, or a new one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from render.document import Document
from render.fields import Map, mapping, maps, string
from render.protect.move import Move, Run
from render.protect.settings import option
from render.wiring import Route
from render.wiring.pods import known_namespace

Callers = dict[str, list[tuple[Document, str, Any]]]
"""For each Service's name: who calls it, in which namespace, and on which port."""


def find_callers(run: Run) -> Callers:
    """The objects that send a Service traffic with no token for a proxy."""
    callers: Callers = {}
    for kind in ("Ingress", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
        for document in run.wiring.by_kind[kind]:
            for service in _service_references(document.data):
                port = service.get("port", 443)
                port = port.get("number") or port.get("name") if isinstance(port, dict) else port
                namespace = string(service, "namespace") or known_namespace(document)
                callers.setdefault(string(service, "name"), []).append((document, namespace, port))
    return callers


def _service_references(data: Map) -> Iterator[Map]:
    yield mapping(data, "spec", "service")
    yield mapping(data, "spec", "defaultBackend", "service")
    yield from (mapping(hook, "clientConfig", "service") for hook in maps(data, "webhooks"))
    for rule in maps(data, "spec", "rules"):
        yield from (mapping(path, "backend", "service") for path in maps(rule, "http", "paths"))


def refuse_shared(move: Move, callers: Callers) -> None:
    """A Service port can follow only if nothing else depends on its being plain."""
    for route in move.routes:
        service = route.service
        for caller, namespace, port in callers.get(service.document.name, ()):
            if port in (route.entry.get("port"), route.entry.get("name")) and service.namespace in ("", namespace):
                raise move.refuse(
                    f"{caller} also uses port {move.port}, through {service.document}, and has no token for a proxy",
                    "serve the metrics on a port of their own, and protect that",
                )
        for pod in service.pods:
            moving = any(route.entry is each.entry for other in move.run.moves.get(pod, ()) for each in other.routes)
            port = pod.resolve(route.target)
            if not moving and pod.on_port(port) and not pod.proxy_on(port):
                raise move.refuse(
                    f"{service.document} also leads to port {port} of {pod}, which would be left behind",
                    f"protect that too (--protect {pod.document.kind}/{pod.name}:{port}), or give each its own Service",
                )


def follow(move: Move) -> None:
    for route in move.routes:
        peers = [
            other
            for pod in route.service.pods
            for other in move.run.moves.get(pod, ())
            if any(route.entry is each.entry for each in other.routes)
        ]
        by_name = isinstance(route.target, str) or any(other.listen_port != move.listen_port for other in peers)
        target = move.port_name if by_name and move.port_name else move.listen_port
        if any(other.pod.resolve(target) != other.listen_port for other in peers):
            fix = f"give them the same {option('listenPort', 'PORT')}"
            raise move.refuse(
                f"the workloads behind {route.service.document} would have their proxies on different ports", fix
            )
        _retarget(move, route, target)
    leading = [
        route for route in move.wiring.routes[move.pod] if route.port == move.listen_port and route.protocol == "TCP"
    ]
    wanted = move.entry.service_name
    move.service = next((route for route in leading if wanted in ("", route.service.document.name)), None) or _create(
        move
    )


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
