"""All that is aimed at some ports of a pod, and what that shows of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from render.fields import Map, mapping, string
from render.kube.document import Document
from render.wiring.containers import Container, port_number, url_path
from render.wiring.links import Route, Scrape, Service
from render.wiring.pods import Handler, Pod

if TYPE_CHECKING:
    from render.wiring.model import Wiring

_PATH_OPTION = re.compile(r"(metrics?|telemetry)-(path|url|uri)$")


class Annotated(NamedTuple):
    """The `prometheus.io` annotations of a pod or of one of its Services."""

    document: Document
    annotations: Map
    ports: set[int]
    """The pod's ports that they mean."""


class Callers(Struct, frozen=True):
    routes: list[Route]
    scrapes: list[Scrape]
    handlers: list[Handler]
    annotated: list[Annotated]


def callers(wiring: Wiring, pod: Pod, ports: Collection[int]) -> Callers:
    # Where a proxy has the same number on the pod's address, what names that number reaches the proxy.
    reached = {port for port in ports if not pod.proxy_on(port)}
    routes = [route for route in wiring.routes[pod] if route.protocol == "TCP" and route.meant_port in reached]
    dangling = [route.target for route in routes if route.port is None]
    return Callers(
        routes,
        [scrape for scrape in wiring.scrapes[pod] if scrape.port in reached or scrape.target in dangling],
        [handler for handler in pod.handlers() if pod.resolve(handler.data.get("port")) in reached],
        [each for each in annotated(wiring, pod) if each.ports & reached],
    )


def annotated(wiring: Wiring, pod: Pod) -> Iterator[Annotated]:
    holders: list[tuple[Document, Map, Service | None]] = [
        (pod.document, mapping(pod.template, "metadata", "annotations"), None)
    ]
    holders += [(service.document, service.document.annotations, service) for service in wiring.services_of[pod]]
    for document, notes, service in holders:
        if "prometheus.io/port" not in notes and "prometheus.io/scrape" not in notes:
            continue
        number = str(notes.get("prometheus.io/port"))
        has_number = number.isascii() and number.isdigit() and len(number) < 6
        if not has_number and str(notes.get("prometheus.io/scrape")).lower() != "true":
            continue
        leads_to: dict[Any, int | None] = {each.port: each.port for each in pod.listeners if each.protocol == "TCP"}
        if service:
            routes = (route for route in wiring.routes[pod] if route.service is service and route.protocol == "TCP")
            leads_to = {port_number(route.entry.get("port")): route.meant_port for route in routes}
        if has_number:
            meant = {int(number) if pod.on_port(int(number)) else leads_to.get(int(number), int(number))}
        else:  # With no port, all are scraped. Those that evidently serve metrics are the ones that matter.
            every = set(leads_to.values())
            meant = (every & pod.metrics_ports()) or every
        yield Annotated(document, notes, {port for port in meant if port})


def _metrics_path(wiring: Wiring, pod: Pod, app: Container | None) -> str:
    """Where the app or its annotations say that the metrics are."""
    paths = [each.value for each in app.options if _PATH_OPTION.search(each.key)] if app else []
    paths.append(string(pod.template, "metadata", "annotations", "prometheus.io/path"))
    paths += [string(each.document.annotations, "prometheus.io/path") for each in wiring.services_of[pod]]
    return next((path for path in paths if path and path.startswith("/")), "/metrics")


def served_paths(wiring: Wiring, pod: Pod, port: int) -> list[str]:
    """Every path on which a port is known to give out its data: by its options, its scrapers or its row."""
    app, proxy = pod.server_of(port), pod.proxy_for(port)
    ports = {port, *(each.port for each in pod.listeners if each.container is proxy)}
    paths = [_metrics_path(wiring, pod, app)]
    prefix = _route_prefix(app) if app else ""
    if prefix and "$" not in prefix:
        paths.append(f"/{prefix}{paths[0]}")
    paths += [string(each.endpoint, "path") for each in wiring.scrapes[pod] if each.port in ports]
    paths += [string(each.annotations, "prometheus.io/path") for each in annotated(wiring, pod) if each.ports & ports]
    if app and (socket := app.socket_on(port)):
        paths += socket.row.paths
    return list(dict.fromkeys(url_path(path) for path in paths if path))


def _route_prefix(app: Container) -> str:
    """As for Prometheus, it defaults to the path of the external URL."""
    external_path = re.sub(r"^\w+://[^/]*", "", app.flag("web-external-url"))
    return (app.flag("web-route-prefix") or external_path).strip("/")


def hinted_ports(wiring: Wiring, pod: Pod) -> set[int]:
    """The ports that Services and probes are aimed at, which may be in use though nothing declares them."""
    ports = [route.port for route in wiring.routes[pod]]
    ports += [pod.resolve(handler.data.get("port")) for handler in pod.handlers()]
    return {port for port in ports if port}
