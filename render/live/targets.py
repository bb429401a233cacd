"""Which ports of a pod are tried, and on which paths."""

import posixpath
import re

from render.fields import string
from render.wiring import Pod, Wiring
from render.wiring.callers import hinted_ports, served_paths

# Where apps and client libraries listen when nobody has said.
USUAL_PORTS = (8080, 8443, 9090, 9100, 2112)
# Ports that a sidecar serves under a path of its own, by its container's name.
_OF_SIDECARS = {"istio-proxy": {15020: "/stats/prometheus", 15090: "/stats/prometheus"}}

# A port is plainly not HTTP by its name or its `appProtocol`, or by its number.
_OTHER_PROTOCOLS = re.compile(
    r"(?:^|[-/])(?:amqps?|cql|dns|ftp|gossip|grpc|imap|kafka|ldaps?|memberlist|memcached?|mongo(?:db)?|mqtts?|mysql"
    r"|nats|postgres(?:ql)?|raft|redis|sentinel|serf|smtp|sql|ssh|syslog|udp)(?:$|-)"
)
_OTHER_PROTOCOLS_PORTS = frozenset(
    (21, 22, 25, 53, 179, 389, 636, 1433, 1883, 2181, 3306, 4222, 4317, 4369, 5432, 5671, 5672, 6379, 7946, 9042, 9092)
) | {11211, 26379, 27017}


def paths_by_port(wiring: Wiring, pod: Pod) -> dict[int, list[str]]:
    known = known_ports(wiring, pod)
    shown = {each.port for each in pod.listeners if each.protocol == "TCP"}
    shown |= {socket.port for app in pod.apps for socket in app.sockets if socket.port}
    shown |= hinted_ports(wiring, pod) - {each.port for each in wiring.routes[pod] if each.protocol != "TCP"}
    # On the host network, a port that the pod does not show is some other program's.
    guessed = set() if pod.host_network else set(USUAL_PORTS)
    tried = known | {port for port in shown | guessed if not _is_plainly_not_http(wiring, pod, port)}
    found = {port: _paths(wiring, pod, port) for port in sorted(tried) if 0 < port < 65536}
    for container in pod.containers:
        found |= {port: [path] for port, path in _OF_SIDECARS.get(container.name, {}).items()}
    return found


def left_alone(wiring: Wiring, pod: Pod) -> list[int]:
    return sorted({each.port for each in pod.listeners if each.protocol == "TCP"} - paths_by_port(wiring, pod).keys())


def known_ports(wiring: Wiring, pod: Pod) -> set[int]:
    """The ports that the objects show to be for metrics, and those of proxies."""
    return {each.port for each in wiring.metrics_of(pod)} | {each.port for each in pod.listeners if each.is_proxy}


def _is_plainly_not_http(wiring: Wiring, pod: Pod, port: int) -> bool:
    entries = [each.entry for each in wiring.routes[pod] if each.port == port and each.protocol == "TCP"]
    names = [each.name for each in pod.on_port(port)]
    names += [string(entry, key) for entry in entries for key in ("name", "appProtocol")]
    if any(re.search("http|exporter|jmx|web|stats", name) for name in names):
        return False
    if any(entry.get("appProtocol") == "tcp" for entry in entries):
        return True
    return port in _OTHER_PROTOCOLS_PORTS or any(map(_OTHER_PROTOCOLS.search, names))


def _paths(wiring: Wiring, pod: Pod, port: int) -> list[str]:
    """Not a known app's other paths, such as `/probe`, on which a GET makes it call out."""
    proxy = pod.proxy_on(port)
    app_port = proxy.upstream.port if proxy and proxy.upstream else port
    socket = wiring.exposure(pod, app_port).socket
    paths = [path for path in served_paths(wiring, pod, app_port) if not socket or path not in socket.row.paths]
    if proxy:
        paths += [pattern.replace("*", "metrics") for pattern in proxy.values("ignore-paths")]
    # With `..`, a path from a pod's annotation could lead out of the pod's proxy, to the API itself.
    return list(dict.fromkeys(_without_dots(path) for path in (*paths, "/metrics")))


def _without_dots(path: str) -> str:
    plain = posixpath.normpath("/" + path.lstrip("/"))
    return plain + "/" if path.endswith("/") and plain != "/" else plain
