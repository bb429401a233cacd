"""Finding the workload and the port that an entry means, and all that points at that port."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from render.errors import RenderError, suggest
from render.fields import Map, mapping, string
from render.kube.document import Document
from render.kube.options import normalise
from render.protect.move import Move, Run
from render.protect.settings import Protect, option
from render.wiring import Pod, Route, Wiring
from render.wiring.binds import split_address
from render.wiring.pods import METRICS_NAME, Container, port_number

_SHORT_KINDS = {
    "deploy": "deployment",
    "ds": "daemonset",
    "sts": "statefulset",
    "rs": "replicaset",
    "cj": "cronjob",
    "po": "pod",
}


def find_pods(by_name: dict[str, list[Pod]], entry: Protect, namespace: str) -> list[Pod]:
    """The workloads of this name: one, or one in each of several namespaces."""
    kind, _, name = entry.workload.rpartition("/")
    kind = kind.lower().partition(".")[0]
    kind = _SHORT_KINDS.get(kind, kind.removesuffix("s"))
    pods = [pod for pod in by_name.get(name, ()) if kind in ("", pod.document.kind.lower())]
    if entry.namespace:
        pods = [pod for pod in pods if pod.namespace in ("", entry.namespace)]
    pods = [pod for pod in pods if pod.namespace == namespace] or pods
    if not pods:
        fix = f"did you mean {by_name[name][0]}?" if name in by_name else suggest(name, by_name)
        raise RenderError(f"cannot protect {entry.workload}: there is no such workload", fix)
    if len(kinds := sorted({pod.document.kind for pod in pods})) > 1:
        raise RenderError(
            f"{name} names more than one workload", "write " + " or ".join(f"{each}/{name}" for each in kinds)
        )
    return pods


def plan(run: Run, entry: Protect, pod: Pod) -> Move:
    """Gather what must follow the port. Nothing is edited until every entry has been planned."""
    wiring = run.wiring
    if pod.is_static:
        raise pod.error("a static pod has no ServiceAccount for a proxy to use", "write its proxy in the MachineConfig")
    if "windows" in (string(pod.spec, "os", "name"), string(pod.spec, "nodeSelector", "kubernetes.io/os")):
        raise pod.error("it runs on Windows, and kube-rbac-proxy has no Windows image", "leave it unprotected")
    given = _given_port(entry)
    port = _find_port(wiring, entry, pod, given)
    adopted = next(
        (proxy for proxy in pod.proxies for each in (port, given) if proxy.upstream and proxy.upstream[1] == each), None
    )
    if adopted is None and (adopted := pod.proxy_on(port)) and not adopted.upstream:
        raise pod.error(
            f"port {port} belongs to {adopted.name}, which does not forward to this pod", "name the app's port"
        )
    if adopted and adopted.exempts("/metrics"):
        raise pod.error(f"{adopted.name} lets anyone read /metrics", "take that path out of its --ignore-paths")
    if adopted and adopted.upstream:
        port = adopted.upstream[1]

    replaced = {normalise(name) for name, _ in entry.bind_args}
    ports = {port} | {
        each.port
        for each in pod.listeners
        if each.bind and each.bind.port_option and each.bind.port_option.key in replaced and not each.container.is_proxy
    }
    # Where the proxy has the same number on the pod's address, references to it are already right.
    reached = {each for each in ports if not pod.proxy_on(each)}
    routes = [route for route in wiring.routes[pod] if route.protocol == "TCP" and _route_port(route) in reached]
    dangling = [route.target for route in routes if route.port is None]
    scrapes = [scrape for scrape in wiring.scrapes[pod] if scrape.port in reached or scrape.target in dangling]
    handlers = [each for each in pod.handlers() if pod.resolve(each[2].get("port")) in reached]
    annotated = [(document, notes) for document, notes, to in _annotations(wiring, pod) if not reached.isdisjoint(to)]
    app = _find_app(entry, pod, ports, replaced)
    return Move(run, entry, pod, port, ports, app, adopted, routes, scrapes, handlers, annotated)


def _annotations(wiring: Wiring, pod: Pod) -> Iterator[tuple[Document, Map, set[int | None]]]:
    """Each set of `prometheus.io` annotations on a pod or its Services, and the pod's ports that it means."""
    holders: list[tuple[Document, Map, dict[Any, int | None]]] = [
        (
            pod.document,
            mapping(pod.template, "metadata", "annotations"),
            {each.port: each.port for each in pod.listeners},
        )
    ]
    for service in wiring.services_of[pod]:
        routes = (route for route in wiring.routes[pod] if route.service is service)
        ports = {port_number(route.entry.get("port")): _route_port(route) for route in routes}
        holders.append((service.document, service.document.annotations, ports))
    for document, notes, ports in holders:
        if re.fullmatch("[0-9]{1,5}", number := str(notes.get("prometheus.io/port"))):
            yield document, notes, {int(number) if pod.on_port(int(number)) else ports.get(int(number), int(number))}
        elif str(notes.get("prometheus.io/scrape")).lower() == "true":
            # With no port, all are scraped. Those that evidently serve metrics are the ones that matter.
            yield document, notes, {*ports.values()} & pod.metrics_ports() or {*ports.values()}


def _route_port(route: Route) -> int | None:
    """A `targetPort` that names no declared port means the Service's own number, unless that has another name."""
    if route.port:
        return route.port
    number = port_number(route.entry.get("port"))
    return None if any(each.name for each in route.pod.on_port(number)) else number


def _given_port(entry: Protect) -> int | None:
    addresses = (split_address(value or "") for _, value in entry.bind_args)
    return next((address[1] for address in addresses if address), None)


def _find_port(wiring: Wiring, entry: Protect, pod: Pod, given: int | None) -> int:
    if isinstance(entry.port, int):
        return entry.port
    named = {string(route.entry, "name"): _route_port(route) for route in wiring.routes[pod] if route.protocol == "TCP"}
    named |= {each.name: each.port for each in pod.listeners if each.protocol == "TCP"}
    named.pop("", None)
    if entry.port is not None:
        if port := named.get(entry.port):
            return port
        raise pod.error(f"it has no port named `{entry.port}`", f"give the number; or {suggest(entry.port, named)}")

    # What scrapers are aimed at counts too, unless the pod shows its metrics and not that port.
    shown = pod.metrics_ports()
    aimed = {port for name, port in named.items() if METRICS_NAME.search(name)} | {
        each.port for each in wiring.scrapes[pod]
    }
    aimed.update(*(ports for _, _, ports in _annotations(wiring, pod)))
    evident = shown | {port for port in aimed if not shown or pod.on_port(port)}
    evident -= {each.port for each in pod.listeners if each.container.is_proxy and not each.is_proxy}
    behind = {port: proxy.upstream[1] for port in evident if (proxy := pod.proxy_on(port)) and proxy.upstream}
    found = sorted({behind.get(port, port) for port in evident if port}) or ([given] if given else [])
    if len(found) == 1:
        return found[0]
    if any(bind.role.metrics and bind.port == 0 for container in pod.containers for bind in container.binds):
        raise pod.error("its metrics are turned off", "turn them on with " + option("bindArg", "--FLAG=127.0.0.1:8080"))
    choices = found or sorted({each.port for each in pod.listeners})
    cause = f"it has several metrics ports ({', '.join(map(str, found))})" if found else "no metrics port is evident"
    example = choices[0] if choices else "PORT"
    listed = f"; it listens on {', '.join(map(str, choices))}" if choices and not found else ""
    raise pod.error(cause + listed, f"name one: `port: {example}` (--protect {entry.workload}:{example})")


def _find_app(entry: Protect, pod: Pod, ports: set[int], replaced: set[str]) -> Container | None:
    """The container that serves the port, where that can be told."""
    apps = pod.apps
    if entry.container:
        if named := next((app for app in apps if app.name == entry.container), None):
            return named
        raise pod.error(
            f"it has no container `{entry.container}`", suggest(entry.container, (app.name for app in apps))
        )
    listeners = [each for port in sorted(ports) for each in pod.on_port(port) if not each.container.is_proxy]
    for candidates in (
        [each.container for each in listeners if each.bind],
        [each.container for each in listeners],
        [app for app in apps if any(each.key in replaced for each in app.options)],
        apps,
    ):
        if len(set(candidates)) == 1:
            return candidates[0]
    return None
