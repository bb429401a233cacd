"""Checks on listeners, and on the probes that are aimed at them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from render.checks.base import Problem, error_if
from render.fields import mapping, maps, string
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring import Pod, Wiring
from render.wiring.binds import scope_of
from render.wiring.containers import Listener
from render.wiring.matrix import is_open_on_the_node
from render.wiring.nodes import MOST_RIVALS, HostPort, addresses_overlap, host_ports, share_nodes
from render.wiring.pods import Handler


def metrics_open(wiring: Wiring) -> Iterator[Problem]:
    """A metrics port that anyone who can reach the pod can read. A warning, unless `deny` names it.

    It is the verdict of `render audit`, which also says how each port would be closed.
    """
    for pod in wiring.pods:
        for each in wiring.metrics_of(pod):
            if each.state == "open":
                owner = f" of {each.app.name}" if each.app else ""
                listeners = [listener for listener in pod.on_port(each.port) if not listener.container.is_proxy]
                path = listeners[0].path if listeners else each.app.path if each.app else ()
                fix = "protect it, as `render inject --protect '*'` does; `render audit` says how"
                message = f"the metrics on port {each.port}{owner} are open: {each.evidence}"
                yield Problem(pod, message, fix, path, "warning", each.port)


def address_invalid(wiring: Wiring) -> Iterator[Problem]:
    """An address to listen on has quote marks in it, as in `--listen=":8080"`. No shell takes them off."""
    for pod in wiring.pods:
        for app in pod.apps:
            for option, address in app.quoted_addresses():
                message = f"{app.name} cannot listen on {option}, since the quote marks are a part of it"
                yield Problem(pod, message, "remove them", (*app.path, *option.path), port=address.port)


def host_port_without_service(wiring: Wiring) -> Iterator[Problem]:
    """A port on the node that no Service targets. Always a warning.

    A communication matrix that is made from a live cluster's Services misses such a port. A listener that
    neither `ports` nor a recognised option shows cannot be seen from the files.
    """
    for pod in wiring.pods:
        for on_host in host_ports(pod):
            listener, port = on_host.listener, on_host.port
            served = any(route.leads_to(listener) for route in wiring.routes[pod])
            if not served and is_open_on_the_node(wiring, on_host):
                message = f"no Service targets host port {port}/{listener.protocol} of {listener.container.name}"
                fix = "add a Service for it, so that it shows in the cluster's communication matrix"
                yield Problem(pod, message, fix, listener.path, "warning", port)


def port_clash(wiring: Wiring) -> Iterator[Problem]:
    """Two listeners on one address, port and protocol: in a pod, or on a node that both pods can use.

    Loopback and the pod's own address may share a port. It is only a warning where the scheduler keeps
    the pods apart, or where their meeting depends on how nodes are labelled.
    """
    on_nodes: dict[tuple[int, str], list[HostPort]] = defaultdict(list)
    for pod in wiring.pods:
        yield from _clashes_in_pod(pod)
        for mine in host_ports(pod):
            rivals = on_nodes[mine.port, mine.listener.protocol]
            problems = [problem for rival in rivals[-MOST_RIVALS:] if (problem := _clash_on_node(mine, rival))]
            yield from sorted(problems, key=lambda problem: problem.severity)[:1]
            rivals.append(mine)


def _clashes_in_pod(pod: Pod) -> Iterator[Problem]:
    by_port = defaultdict(list)
    for listener in pod.listeners:
        by_port[listener.port, listener.protocol].append(listener)
    for listeners in by_port.values():
        for one, other in combinations(listeners[:MOST_RIVALS], 2):
            if one.container is other.container or not addresses_overlap(one.host, other.host):
                continue
            # One container often declares a port that another serves, so that its probes can name it.
            alike = (one.bind and other.bind) or (one.declared and other.declared)
            has_proxy = one.container.is_proxy or other.container.is_proxy
            if alike or has_proxy:
                certain = alike and (has_proxy or (one.is_sure and other.is_sure))
                message = f"{_describe(one)} and {_describe(other)} both use port {one.port}"
                yield Problem(pod, message, "move one of them to a free port", other.path, error_if(certain), one.port)


def _describe(listener: Listener) -> str:
    return f"{listener.container.name} ({listener.bind})" if listener.bind else listener.container.name


def _clash_on_node(mine: HostPort, rival: HostPort) -> Problem | None:
    if rival.pod.document is mine.pod.document and rival.pod.name == mine.pod.name:
        return None
    if rival.pod.document.identity == mine.pod.document.identity and not mine.pod.is_static:
        return None  # `duplicate-object` has it.
    if not addresses_overlap(mine.host, rival.host) or (meet := share_nodes(mine.pod, rival.pod)) is False:
        return None
    everywhere = any(each.pod.is_static or each.pod.document.kind == "DaemonSet" for each in (mine, rival))
    avoid_each_other = any(mapping(each.pod.spec, "affinity", "podAntiAffinity") for each in (mine, rival))
    scheduled_apart = not everywhere and (avoid_each_other or (mine.listener.declared and rival.listener.declared))
    certain = meet and not scheduled_apart and mine.listener.is_sure and rival.listener.is_sure
    message = f"{_describe(mine.listener)} uses port {mine.port} on the node, as does {rival.pod}"
    fix = "move one of them to a free port, or keep the two on different nodes"
    return Problem(mine.pod, message, fix, mine.listener.path, error_if(certain), mine.port)


def probe_unreachable(wiring: Wiring) -> Iterator[Problem]:
    """A probe that can never pass.

    It is aimed at a port on loopback, at a path that the proxy guards, at the proxy without HTTPS, or at
    a port name that its own container does not declare.
    """
    for pod in wiring.pods:
        for handler in pod.handlers():
            if not handler.is_hook and (found := _why_unreachable(pod, handler)):
                cause, fix = found
                at = (*handler.container.path, *handler.path)
                yield Problem(
                    pod,
                    f"the {handler.name} of {handler.container.name} {cause}",
                    fix,
                    at,
                    port=pod.resolve(handler.data.get("port")),
                )


def _why_unreachable(pod: Pod, probe: Handler) -> tuple[str, str] | None:
    container, _, handler = probe
    target, host = assume_defaults(handler.get("port")), string(handler, "host")
    is_name = isinstance(target, str) and not target.isdigit() and not is_unknown(target)
    if is_name and all(port.get("name") != target for port in maps(container.data, "ports")):
        return f"names the port `{target}`, which that container does not declare", "give the port's number"
    from_loopback = bool(host) and scope_of(host) == "loopback"
    if from_loopback and not pod.host_network:
        return f"is aimed at {host}, which to the kubelet is the node, not the pod", "remove `host`"
    listeners = pod.on_port(pod.resolve(target))
    if host and not from_loopback:
        return None
    reached = [each for each in listeners if each.bind and each.scope != ("address" if from_loopback else "loopback")]
    if not reached and not from_loopback and any(each.scope == "loopback" for each in listeners):
        fix = (
            "set `host: 127.0.0.1`"
            if pod.host_network
            else "aim it at the proxy over HTTPS, and add its path to --ignore-paths"
        )
        return f"is aimed at port {listeners[0].port}, which is bound to loopback", fix
    if not reached and from_loopback and any(each.scope == "address" for each in listeners):
        return f"is aimed at {host}, but port {listeners[0].port} is bound to the pod's address", "remove `host`"
    if probe.how != "httpGet" or not (proxy := next((each.container for each in reached if each.is_proxy), None)):
        return None
    url = string(handler, "path") or "/"
    if handler.get("scheme") != "HTTPS" and not is_unknown(handler.get("scheme")):
        return "speaks plain HTTP to the proxy's TLS port", "set `scheme: HTTPS`"
    sends_token = any(string(header, "name").lower() == "authorization" for header in maps(handler, "httpHeaders"))
    if not (proxy.exempts(url) or sends_token) or not proxy.serves(url):
        return (
            f"asks the proxy for {url} with no token",
            f"add {url.partition('?')[0]} to --ignore-paths, unless it serves metrics",
        )
    return None
