"""The wiring as a Mermaid flowchart: monitor, Service, proxy, app."""

import re

from render.wiring import Pod, Service, Wiring
from render.wiring.binds import scope_of
from render.wiring.nodes import host_ports


def _label(*lines: str) -> str:
    """Anything that Mermaid or HTML could read as syntax is written as its character code."""
    escaped = (re.sub(r"[^A-Za-z0-9 ./:-]", lambda found: f"#{ord(found[0])};", line) for line in lines)
    return '"' + "<br>".join(escaped) + '"'


class _Chart:
    def __init__(self) -> None:
        self.lines = ["flowchart LR"]
        self.edges: dict[str, None] = {}
        self._ids: dict[object, str] = {}

    def node(self, key: object, shape: str, *label: str, indent: str = "  ") -> str:
        if key not in self._ids:
            self._ids[key] = f"n{len(self._ids)}"
            self.lines.append(indent + self._ids[key] + shape.format(_label(*label)))
        return self._ids[key]

    def service(self, service: Service) -> str:
        return self.node(service, "([{}])", "Service", service.document.name)

    def edge(self, start: str, end: str, label: object = "") -> None:
        self.edges[f"  {start} -->{f'|{_label(str(label))}|' if label else ''} {end}"] = None


def flowchart(wiring: Wiring, all_ports: bool = False) -> str:
    """Draws the pods that have a proxy, a monitor or a port on the host; with `all_ports`, every pod."""
    chart = _Chart()
    drawn: set[tuple[str, str]] = set()
    for pod in wiring.pods:
        wanted = all_ports or pod.proxies or wiring.scrapes[pod] or any(host_ports(pod))
        if wanted and not (pod.is_static and (pod.namespace, pod.name) in drawn):  # One copy stands for every pool's.
            drawn.add((pod.namespace, pod.name))
            _draw(chart, wiring, pod, len(chart.lines))
    for service in wiring.services:
        if service.selector["matchLabels"] and not service.pods:
            start = chart.service(service)
            chart.edge(start, chart.node((service, "end"), "{{{{{}}}}}", "no pod"))
    return "\n".join((*chart.lines, *chart.edges)) + "\n"


def _draw(chart: _Chart, wiring: Wiring, pod: Pod, number: int) -> None:
    def box(port: int | None, protocol: str = "TCP", upstream: bool = False) -> str:
        found = [each for each in pod.on_port(port, protocol) if not (upstream and each.container.is_proxy)]
        listener = next((each for each in found if each.is_proxy), found[0] if found else None)
        apps = [each.name for each in pod.apps]
        name = (
            listener.container.name if listener else apps[0] if len(apps) == 1 else "on the node" if not apps else "app"
        )
        local = scope_of(listener.host) == "loopback" if listener and listener.bind else upstream
        address = f"{'127.0.0.1' if local else ''}:{port}" + ("" if protocol == "TCP" else f"/{protocol}")
        return chart.node(
            (pod, name, port, protocol),
            "[[{}]]" if listener and listener.is_proxy else "[{}]",
            name,
            address,
            indent="    ",
        )

    title = f"{'Static pod' if pod.is_static else pod.kind} {pod.name}"
    chart.lines.append(f"  subgraph g{number}[{_label(title)}]")
    for listener in pod.listeners:
        behind = not listener.container.is_proxy and pod.proxy_on(listener.port) is not None
        start = box(listener.port, listener.protocol, upstream=behind)
        if listener.is_proxy and (upstream := listener.container.upstream):
            chart.edge(start, box(upstream[1], upstream=True))
    ends = {route: box(route.port, route.protocol) for route in wiring.routes[pod] if route.port}
    direct = {scrape: box(scrape.port) for scrape in wiring.scrapes[pod] if scrape.port and not scrape.route}
    chart.lines.append("  end")
    for route, end in ends.items():
        chart.edge(chart.service(route.service), end, route.entry.get("port"))
    for scrape in wiring.scrapes[pod]:
        end = chart.service(scrape.route.service) if scrape.route else direct.get(scrape, "")
        if end:
            monitor = scrape.monitor.document
            start = chart.node(monitor, "[/{}/]", monitor.kind, monitor.name)
            chart.edge(start, end, scrape.endpoint.get("scheme") or "http")
