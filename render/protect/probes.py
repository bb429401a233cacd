"""Keeping probes and lifecycle hooks alive once their port is on loopback."""

from __future__ import annotations

import posixpath
import re

from render.fields import FieldPath, Map, string
from render.protect import sidecar
from render.protect.move import Move
from render.protect.settings import option
from render.wiring.binds import scope_of


def follow(move: Move) -> None:
    exempt = move.adopted.values("ignore-paths") if move.adopted else []
    for container, path, handler in move.handlers:
        host, how = string(handler, "host"), path[-1]
        if host and scope_of(host) != "loopback":
            continue  # It is aimed at some other machine.
        what = f"{container.name}: {'.'.join(map(str, path[:-1]))}"
        if move.pod.host_network and how != "grpc":
            change = {"host": host or move.upstream_host, "port": move.port}
        elif not (obstacle := _obstacle(move, path, handler)):
            change = {"port": move.listen_port, **({"scheme": "HTTPS"} if how == "httpGet" else {})}
            if how == "httpGet":
                exempt.append(re.sub(r"[*?\[\\]", r"\\\g<0>", _url_path(string(handler, "path"))))
        elif move.entry.keep_bind:
            change = {"port": move.port}  # The app stays where it was, so the probe may too.
        else:
            raise move.refuse(
                f"the {path[-2]} of {container.name} {obstacle}, so it would fail once port {move.port} is on loopback",
                f"make it an exec, or aim it at another path or port; or accept an open port with {option('keepBind')}",
                *container.path,
                *path,
            )
        if not change.items() <= handler.items():
            host_or_port = f"{change['host']}:" if "host" in change else "port "
            through = ", through the proxy" * (change["port"] != move.port)
            move.edit(f"{what} now goes to {host_or_port}{change['port']}{through}")
            handler.update(change)
    if exempt and (not move.adopted or set(exempt) != set(move.adopted.values("ignore-paths"))):
        sidecar.set_flag(move, "--ignore-paths", ",".join(dict.fromkeys(exempt)))


def _obstacle(move: Move, path: FieldPath, handler: Map) -> str:
    """Why this cannot safely go through the proxy, if it cannot."""
    if path[-1] == "grpc":
        return "speaks gRPC"
    if path[-1] == "tcpSocket":
        return ""
    url = _url_path(string(handler, "path"))
    if path[0] == "lifecycle":
        return f"calls {url}, which must not be open to everyone"
    if any(_is_within(url, metrics) for metrics in _metrics_paths(move)):
        return f"reads {url}, which cannot be exempt from the proxy without opening the metrics"
    if move.adopted and move.adopted.flag("allow-paths"):
        return f"needs --ignore-paths, which {move.adopted.name} cannot have beside --allow-paths"
    return f"reads {url}, which --ignore-paths cannot express" if re.search(r'[,"$]', url) else ""


def _url_path(url: str) -> str:
    from urllib.parse import unquote

    return "/" + unquote(url.partition("?")[0]).removeprefix("/")


def _is_within(url: str, metrics: str) -> bool:
    url, metrics = (posixpath.normpath("/" + _url_path(each).lstrip("/")) for each in (url, metrics))
    return url == metrics or url.startswith(metrics + "/")


def _metrics_paths(move: Move) -> set[str]:
    return {"/metrics", move.metrics_path, *(string(scrape.endpoint, "path") for scrape in move.scrapes)} - {""}
