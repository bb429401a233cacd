"""Which of a pod's ports serve metrics."""

from __future__ import annotations

from typing import TYPE_CHECKING

from render.wiring.callers import annotated
from render.wiring.nodes import MOST_RIVALS
from render.wiring.pods import Pod

if TYPE_CHECKING:
    from render.wiring.exposure import Exposure
    from render.wiring.model import Wiring

_WEB_PORTS = (80, 443)
_TAKES_DATA_IN = {"sources", "receivers", "inputs", "input"}  # Sections of a collector's config file.


def metrics_ports(wiring: Wiring, pod: Pod) -> list[int]:
    """The ports that the pod shows to be for metrics, and those that scrapers are aimed at."""
    if "test" in pod.document.identity.hook:  # Helm's test Pods often have the labels of the app that they test.
        return []
    shown = pod.metrics_ports()
    ports = set(shown)
    for port in _aimed_at(wiring, pod) - shown:
        # A Service that misses the port which the pod shows is a fault, and no sign of a second port.
        if not shown or pod.on_port(port) or any(app.socket_on(port) for app in pod.apps):
            ports.add(port)

    found = set()
    for port in ports:
        proxy = pod.proxy_on(port)
        if proxy and proxy.upstream:
            found.add(proxy.upstream.port)
        elif proxy or not (_is_switched_off(pod, port) or any(each.container.is_proxy for each in pod.on_port(port))):
            found.add(port)
    return sorted(found)


def _aimed_at(wiring: Wiring, pod: Pod) -> set[int]:
    ports = {route.meant_port for route in wiring.routes[pod] if route.protocol == "TCP" and route.is_for_metrics}
    ports |= {scrape.port for scrape in wiring.scrapes[pod]}
    ports |= {port for each in annotated(wiring, pod) for port in each.ports}
    return {port for port in ports if port and not _is_selected_by_accident(wiring, pod, port)}


def _is_selected_by_accident(wiring: Wiring, pod: Pod, port: int) -> bool:
    """A chart's test or hook often shares the labels of the workload that does have the port."""
    if pod.on_port(port) or any(app.socket_on(port) for app in pod.apps):
        return False
    return any(other.on_port(port) for service in wiring.services_of[pod] for other in service.pods[:MOST_RIVALS])


def _is_switched_off(pod: Pod, port: int) -> bool:
    """Charts often declare the port whether metrics are on or not."""
    app = pod.server_of(port)
    if app is None or app.socket_on(port):
        return False
    if any(not socket.is_on and port in (socket.port, socket.row.port) for socket in app.sockets):
        return True
    metrics_binds = [bind.port for bind in app.binds if bind.role.metrics]
    return 0 in metrics_binds and port not in metrics_binds


def is_dedicated(exposure: Exposure) -> bool:
    """Whether a port is evidently for metrics alone, and not the app's own, which happens to have a /metrics too."""
    pod, port, app = exposure.pod, exposure.port, exposure.app
    if any(each.host and not _TAKES_DATA_IN.isdisjoint(each.host.names) for each in exposure.file_binds):
        return False
    if exposure.socket:
        return not exposure.socket.row.shared
    if port in pod.metrics_ports() or (app and "exporter" in f"{app.name} {app.image.name if app.image else ''}"):
        return True
    if routes := exposure.callers.routes:
        return all(route.is_for_metrics or route.entry.get("name") in ("stat", "stats") for route in routes)
    has_host_port = any(each.declared and each.declared.get("hostPort") for each in pod.on_port(port))
    return not has_host_port and port not in _WEB_PORTS
