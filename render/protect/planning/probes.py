"""Keeping probes and lifecycle hooks alive, without letting them open the metrics."""

import posixpath
import re
from collections.abc import Iterator

from render.fields import Map, string, strings
from render.protect.plan import CannotProtect, Port, ProbeChange
from render.protect.settings import option
from render.wiring.binds import Address, scope_of
from render.wiring.containers import url_path
from render.wiring.pods import PROBES, Handler

_COMMANDS = [*((probe,) for probe in PROBES), ("lifecycle", "postStart"), ("lifecycle", "preStop")]
# A URL, or an address in a variable such as $POD_IP.
_HOST_AND_PORT = r"""(?:(?<=://)|(?=\$))([^\s/"']+):([0-9]{2,5})\b"""


def stay_direct(port: Port) -> tuple[ProbeChange, ...]:
    """The app stays where it was, so its probes may too. Only the port's name leaves it."""
    return tuple(ProbeChange(handler, {"port": port.number}) for handler in _aimed_here(port))


def follow_to_loopback(port: Port, upstream: Address) -> tuple[ProbeChange, ...]:
    _require_no_command(port, upstream)
    return tuple(_follow(port, handler, upstream) for handler in _aimed_here(port))


def _require_no_command(port: Port, upstream: Address) -> None:
    """A probe or hook that runs a command can go on reaching the port only if it uses loopback already."""
    for container in port.pod.containers:
        for path in _COMMANDS:
            command = " ".join(strings(container.data, *path, "exec", "command"))
            for host, number in re.findall(_HOST_AND_PORT, command):
                still_works = scope_of(host) == "loopback" and int(number) == upstream.port
                if int(number) in port.plain and not still_works:
                    cause = f"the {path[-1]} of {container.name} runs a command that calls {host}:{number}"
                    fix = f"aim it at {upstream.host}:{upstream.port}"
                    raise CannotProtect(port.pod, cause, fix, *container.path, *path)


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
    known = _known_open_paths(port)
    safe = [*map(url_path, port.settings.open_paths), *known]
    to_ask = [path for path in safe if "*" not in path]
    if handler.how == "tcpSocket" and not to_ask:
        way_out = "name a path that serves only health, for it to ask: `openPaths: [PATH]` (--open-path=PATH)"
        raise refuse("only opens a connection, which through the proxy would not test the app", way_out)
    url = to_ask[0] if handler.how == "tcpSocket" else url_path(string(handler.data, "path"))
    if handler.is_hook:
        raise refuse(f"calls {url}, which must not be open to everyone")
    asked = url
    if known and _opens_metrics(port, url):
        url = known[0]  # The app has a path that is meant for probes.
    if _opens_metrics(port, url):
        raise refuse(f"reads {url}, which cannot be exempt from the proxy without opening the metrics")
    if port.adopted and port.adopted.flag("allow-paths"):
        raise refuse(f"needs --ignore-paths, which {port.adopted.name} cannot have beside --allow-paths")
    if re.search(r'[,"$]', url):
        raise refuse(f"reads {url}, which --ignore-paths cannot express")
    if url not in safe and not (port.adopted and port.adopted.exempts(url)):
        way_out = f"if {url} serves only health, say so: `openPaths: [{url}]` (--open-path={url})"
        raise refuse(f"reads {url}, on which some apps serve their metrics too", way_out)
    return ProbeChange(handler, {"path": url} if handler.how == "tcpSocket" or url != asked else {}, open_path=url)


def _known_open_paths(port: Port) -> list[str]:
    socket = port.app.socket_on(port.number) if port.app else None
    return [url_path(path) for path in socket.row.open_paths] if socket else []


def _is_within(url: str, metrics: str) -> bool:
    url, metrics = (posixpath.normpath("/" + url_path(each).lstrip("/")) for each in (url, metrics))
    return url == metrics or url.startswith(metrics + "/") or metrics == "/"


def _opens_metrics(port: Port, url: str) -> bool:
    paths = {"/metrics", *port.exposure.paths, *(string(scrape.endpoint, "path") for scrape in port.callers.scrapes)}
    return any(_is_within(url, metrics) for metrics in paths if metrics)
