"""Refusing to protect a port on which something depends that cannot follow it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from render.fields import Map, dig, mapping, maps, string
from render.kube.document import Document
from render.kube.selectors import may_share_namespace
from render.protect.move import Move, Run
from render.wiring import Pod, Route
from render.wiring.links import named_port

_CALLING_KINDS = (
    "Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration HTTPRoute GRPCRoute Route Probe"
).split()
# Monitors of other projects than the Prometheus Operator, and whether they select Services rather than pods.
_OTHER_MONITORS = {"PodMonitoring": False, "ClusterPodMonitoring": False, "VMPodScrape": False, "VMServiceScrape": True}


class _Call(NamedTuple):
    caller: Document
    namespace: str
    port: Any
    """A number or a name. None for any port."""


def refuse_if_any(run: Run, moves: list[Move]) -> None:
    calls = _calls(run)
    judged: set[int] = set()
    for move in moves:
        for route in move.routes:
            _refuse_callers(move, route, calls.get(route.service.document.name, []))
            if id(route.entry) not in judged:
                judged.add(id(route.entry))
                reached = [(pod, pod.resolve(route.target)) for pod in route.service.pods]
                _refuse_left_behind(
                    move, route.service.document, [each for each in reached if each[0].on_port(each[1])]
                )
        for scrape in move.scrapes:
            if id(scrape.endpoint) not in judged:
                judged.add(id(scrape.endpoint))
                reached = [(each.pod, each.port) for each in run.scrapes_of(scrape.endpoint)]
                _refuse_left_behind(move, scrape.monitor.document, reached)
    _refuse_other_monitors(run)


def _refuse_left_behind(move: Move, shared: Document, reached: list[tuple[Pod, int | None]]) -> None:
    """One port of a Service, or one endpoint of a monitor, can switch to the proxy only for all that it reaches."""
    behind = [
        f"--protect {pod.document.kind}/{pod.name}:{port}"
        for pod, port in dict.fromkeys(reached)
        if port and not pod.proxy_on(port) and not any(port in each.plain_ports for each in move.run.moves.get(pod, ()))
    ]
    if behind:
        cause = f"{shared} also leads to ports that stay plain, and cannot serve both"
        raise move.refuse(cause, f"protect those too ({' '.join(behind)}), or give each its own {shared.kind}")


def _refuse_callers(move: Move, route: Route, calls: list[_Call]) -> None:
    service = route.service
    for caller, namespace, port in calls:
        known_as = (None, route.entry.get("port"), route.entry.get("name"), *[route.target] * (caller.kind == "Route"))
        if port in known_as and may_share_namespace(service.namespace, namespace):
            raise move.refuse(
                f"{caller} also uses port {move.port}, through {service.document}, and has no token for a proxy",
                "serve the metrics on a port of their own, and protect that",
            )


def _calls(run: Run) -> dict[str, list[_Call]]:
    """By the name of the Service that is called."""
    calls = defaultdict(list)
    for document in (document for kind in _CALLING_KINDS for document in run.wiring.by_kind[kind]):
        for reference in _references(document):
            port = reference.get("port", 443)
            port = port.get("number") or port.get("name") if isinstance(port, dict) else port
            namespace = string(reference, "namespace") or run.wiring.namespace_of(document)
            calls[string(reference, "name")].append(_Call(document, namespace, port))
    return calls


def _references(document: Document) -> Iterator[Map]:
    spec = mapping(document.data, "spec")
    yield mapping(spec, "service")
    yield mapping(spec, "defaultBackend", "service")
    yield from (mapping(hook, "clientConfig", "service") for hook in maps(document.data, "webhooks"))
    for rule in maps(spec, "rules"):
        yield from maps(rule, "backendRefs")
        yield from (mapping(path, "backend", "service") for path in maps(rule, "http", "paths"))
    if string(spec, "tls", "termination") not in ("passthrough", "reencrypt"):  # Those two can reach a proxy.
        yield {"name": dig(spec, "to", "name"), "port": dig(spec, "port", "targetPort")}
    prober = re.fullmatch(r"([\w-]+)(?:\.([\w-]+))?[\w.]*:([0-9]{1,5})", string(spec, "prober", "url"))
    if prober and string(spec, "prober", "scheme").lower() != "https":
        yield {"name": prober[1], "namespace": prober[2], "port": int(prober[3])}


def _refuse_other_monitors(run: Run) -> None:
    wiring = run.wiring
    for monitor, of_services in (
        (each, flag) for kind, flag in _OTHER_MONITORS.items() for each in wiring.by_kind[kind]
    ):
        spec = mapping(monitor.data, "spec")
        selector, namespace = (
            mapping(spec, "selector"),
            "" if spec.get("namespaceSelector") else wiring.namespace_of(monitor),
        )
        services = wiring.service_index.select(selector, namespace) if of_services else []
        pods = (
            [pod for each in services for pod in each.pods] if of_services else wiring.select_pods(selector, namespace)
        )
        endpoints = maps(spec, "endpoints") + maps(spec, "podMetricsEndpoints")
        ports = [named_port(each) for each in endpoints if string(each, "scheme").lower() != "https"]
        for move in (move for pod in pods for move in run.moves.get(pod, ())):
            by_service = any(route.entry.get("name") in ports for route in move.routes if route.service in services)
            if by_service or any(move.pod.resolve(port) in move.plain_ports for port in ports):
                fix = "patch it to scrape the proxy over HTTPS with a token, or use a ServiceMonitor or PodMonitor"
                raise move.refuse(
                    f"{monitor} scrapes port {move.port}, and is of a kind that cannot be made to follow", fix
                )
