"""Every port that serves metrics, and who can read it. `audit`, `metrics-open` and `*` all rest on this verdict."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from render.wiring import policies
from render.wiring.authorization import open_to_any_account
from render.wiring.binds import Bind, Scope, scope_of, split_address
from render.wiring.callers import annotated, callers, metrics_path, served_paths
from render.wiring.containers import Container
from render.wiring.model import Wiring
from render.wiring.nodes import MOST_RIVALS
from render.wiring.own_security import own_auth
from render.wiring.pods import Pod

State = Literal["open", "proxied", "own-auth", "loopback", "policy"]
_WEB_PORTS = (80, 443)


class Exposure(Struct, frozen=True, eq=False):
    pod: Pod
    port: int
    """The app's own, also where a proxy stands in front of it."""
    app: Container | None
    proxy: Container | None
    state: State
    why: str


def exposures(wiring: Wiring, pod: Pod) -> list[Exposure]:
    return [exposure(wiring, pod, port) for port in metrics_ports(wiring, pod)]


def metrics_ports(wiring: Wiring, pod: Pod) -> list[int]:
    """The ports that the pod shows to be for metrics, and those that scrapers are aimed at."""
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


def is_dedicated(wiring: Wiring, pod: Pod, port: int) -> bool:
    """Whether a port is evidently for metrics alone, and not the app's own, which happens to have a /metrics too."""
    app = pod.server_of(port)
    if app and (socket := app.socket_on(port)):
        return not socket.row.shared
    if port in pod.metrics_ports() or (app and "exporter" in f"{app.name} {app.image.name if app.image else ''}"):
        return True
    routes = callers(wiring, pod, [port]).routes
    if routes:
        return all(route.is_for_metrics for route in routes)
    has_host_port = any(each.declared and each.declared.get("hostPort") for each in pod.on_port(port))
    return not has_host_port and port not in _WEB_PORTS


def exposure(wiring: Wiring, pod: Pod, port: int) -> Exposure:
    app, proxy = pod.server_of(port), pod.proxy_for(port)
    if not proxy and (remote := pod.proxy_on(port)):
        return Exposure(pod, port, remote, None, "proxied", f"{remote.name} guards it, and forwards out of the pod")
    state, why = _verdict(wiring, pod, port, app, proxy)
    return Exposure(pod, port, app, proxy, state, why)


def _verdict(wiring: Wiring, pod: Pod, port: int, app: Container | None, proxy: Container | None) -> tuple[State, str]:
    behind = f"behind {proxy.name}" if proxy else ""
    if proxy and proxy.flag("ignore-paths") and proxy.exempts(metrics_path(wiring, pod, app)):
        return "open", f"{proxy.name} lets anyone read it, by --ignore-paths"
    if proxy and (path := open_to_any_account(wiring, pod, proxy, served_paths(wiring, pod, port))):
        return "open", f"any account's token reads {path} through {proxy.name}"
    if proxy and not pod.apps and pod.host_network:
        return "proxied", f"{behind}; the service on the node that it forwards to is not in these files"
    scope, bind = address_of(pod, port)
    if scope == "loopback":
        return ("proxied", behind) if proxy else ("loopback", "it listens only on loopback")
    if shown := own_auth(wiring, pod, app, port, callers(wiring, pod, [port])):
        return "own-auth", shown
    selecting = wiring.policies_on(pod)
    if not pod.is_on_host(port) and not policies.admits(selecting, pod, port):
        closed = "its NetworkPolicies admit nobody to it"
        return "policy", f"{behind}, and {closed}" if proxy else closed
    if not proxy:
        return "open", "it asks for no credentials"
    if scope == "unknown":
        return "open", f"nothing shows that it is bound to loopback, so callers may skip {proxy.name}"
    return "open", f"{bind or 'its default address'} lets callers skip {proxy.name}"


def address_of(pod: Pod, port: int) -> tuple[Scope, Bind | None]:
    """On which addresses the app serves a port, and the option that says so."""
    app = pod.server_of(port)
    bound = [each.bind for each in pod.on_port(port) if each.bind and not each.container.is_proxy]
    bind = next((each for each in bound if scope_of(each.host) != "loopback"), bound[0] if bound else None)
    if app and (socket := app.socket_on(port)):
        # An option that the row lacks counts only where the app is known to have some.
        is_other_spelling = not socket.bind and socket.addable and bind and bind.host is not None
        if not is_other_spelling:
            return scope_of(socket.host), socket.bind
    if pod.proxy_for(port):
        bind = bind or _host_only_bind(pod)
    scope = scope_of(bind.host if bind else None)
    if scope == "unknown" and pod.proxy_for(port) and _names_loopback(pod, port):
        return "loopback", bind
    return scope, bind


def _host_only_bind(pod: Pod) -> Bind | None:
    """An option such as `--host=127.0.0.1`, which leaves the port to the app's default."""
    binds = [bind for container in pod.containers for bind in container.binds if bind.port is None]
    binds = [bind for bind in binds if not bind.role.is_for_another_job]
    on_loopback = (bind for bind in binds if scope_of(bind.host) == "loopback")
    return next((bind for bind in binds if bind.role.metrics or not bind.role.purpose), None) or next(on_loopback, None)


def _names_loopback(pod: Pod, port: int) -> bool:
    addresses = (split_address(option.value or "") for app in pod.apps for option in app.options)
    return any(each and each.port == port and scope_of(each.host) == "loopback" for each in addresses)
