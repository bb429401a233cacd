"""Keeping probes and lifecycle hooks alive, without letting them open the metrics."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from render.fields import Map, string
from render.protect.plan import CannotProtect, Port, ProbeChange
from render.protect.settings import option
from render.wiring.binds import Address, scope_of
from render.wiring.pods import Handler


def stay_direct(port: Port) -> tuple[ProbeChange, ...]:
    """The app stays where it was, so its probes may too. Only the port's name leaves it."""
    return tuple(ProbeChange(handler, {"port": port.number}) for handler in _aimed_here(port))


def follow_to_loopback(port: Port, upstream: Address) -> tuple[ProbeChange, ...]:
    return tuple(_follow(port, handler, upstream) for handler in _aimed_here(port))


def _aimed_here(port: Port) -> Iterator[Handler]:
    for handler in port.callers.handlers:
        host = string(handler.data, "host")
        if not host or scope_of(host) == "loopback":
            yield handler


def _follow(port: Port, handler: Handler, upstream: Address) -> ProbeChange:
    if port.pod.host_network and handler.how != "grpc":  # The kubelet shares the pod's loopback.
        fields: Map = {"host": string(handler.data, "host") or upstream.host, "port": upstream.port}
        if handler.data.get("scheme") == "HTTPS" and not port.forwards_tls:
            fields["scheme"] = "HTTP"
        return ProbeChange(handler, fields)

    def refuse(obstacle: str, way_out: str = "make it an exec, or aim it at another path or port") -> CannotProtect:
        cause = f"the {handler.name} of {handler.container.name} {obstacle}"
        fix = f"{way_out}; or accept an open port with {option('keepBind')}"
        return CannotProtect(port.pod, cause, fix, *handler.container.path, *handler.path)

    if handler.how == "grpc":
        raise refuse("speaks gRPC")
    safe = _open_paths(port)
    if handler.how == "tcpSocket" and not safe:
        way_out = "name a path that serves only health, for it to ask: `openPaths: [PATH]` (--open-path=PATH)"
        raise refuse("only opens a connection, which through the proxy would not test the app", way_out)
    url = safe[0] if handler.how == "tcpSocket" else _url_path(string(handler.data, "path"))
    if handler.is_hook:
        raise refuse(f"calls {url}, which must not be open to everyone")
    if any(_is_within(url, metrics) for metrics in _metrics_paths(port)):
        raise refuse(f"reads {url}, which cannot be exempt from the proxy without opening the metrics")
    if port.adopted and port.adopted.flag("allow-paths"):
        raise refuse(f"needs --ignore-paths, which {port.adopted.name} cannot have beside --allow-paths")
    if re.search(r'[,"$]', url):
        raise refuse(f"reads {url}, which --ignore-paths cannot express")
    if url not in safe and not (port.adopted and port.adopted.exempts(url)):
        way_out = f"if {url} serves only health, say so: `openPaths: [{url}]` (--open-path={url})"
        raise refuse(f"reads {url}, on which some apps serve their metrics too", way_out)
    return ProbeChange(handler, {"path": url} if handler.how == "tcpSocket" else {}, open_path=url)


def _open_paths(port: Port) -> list[str]:
    socket = port.app.socket_on(port.number) if port.app else None
    return [_url_path(path) for path in (*port.settings.open_paths, *(socket.row.open_paths if socket else ()))]


def _url_path(url: str) -> str:
    from urllib.parse import unquote

    return "/" + unquote(url.partition("?")[0]).removeprefix("/")


def _is_within(url: str, metrics: str) -> bool:
    url, metrics = (posixpath.normpath("/" + _url_path(each).lstrip("/")) for each in (url, metrics))
    return url == metrics or url.startswith(metrics + "/") or metrics == "/"


def _metrics_paths(port: Port) -> set[str]:
    return {"/metrics", port.path, *(string(scrape.endpoint, "path") for scrape in port.callers.scrapes)} - {""}
