"""The communication matrix: the ports that nodes must accept, from the files alone."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from render.errors import RenderError
from render.fields import mapping, string
from render.kube.document import Document
from render.wiring import Pod, Wiring
from render.wiring.binds import scope_of
from render.wiring.containers import Listener, port_number, protocol_of
from render.wiring.nodes import MOST_RIVALS, HostPort, groups_of, host_ports, is_placed_by_hand, node_groups
from render.wiring.pods import target_of

ANNOTATION = "manifest-render/node-groups"
_ONLY_DECLARES = "not-active-service"
"""OpenShift's label for a Service that exists only to put a port in the matrix."""
_KNOWN_SERVICES = {"internal-release-image-registry": ("master",)}


class Row(Struct, frozen=True, rename="camel"):
    """The fields, and their order, are those of openshift-kni/commatrix."""

    direction: str
    protocol: str
    port: int
    namespace: str
    service: str
    pod: str
    container: str
    node_group: str
    optional: bool = False


class Placements:
    """On which node groups a pod or a Service has its ports. Where the files do not show it, the user says."""

    def __init__(self, given: Mapping[str, Sequence[str]] | None = None) -> None:
        self._given = dict(given or {})
        self._unused = set(self._given)
        self._in_doubt: list[Document] = []

    def named_groups(self) -> set[str]:
        return {group for groups in self._given.values() for group in groups}

    def of_pod(self, pod: Pod, groups: list[str]) -> Sequence[str]:
        said = self._said(pod.document, pod.name, pod.namespace)
        if not said and is_placed_by_hand(pod):
            self._in_doubt.append(pod.document)
            return []
        return said or groups_of(pod, groups)

    def of_service(self, document: Document) -> Sequence[str]:
        """For one with no selector. Most such lead out of the cluster, and stand for no port on a node."""
        said = self._said(document, document.name, document.namespace) or _KNOWN_SERVICES.get(document.name, ())
        if not said and _ONLY_DECLARES in document.labels:
            self._in_doubt.append(document)
        return said

    def _said(self, document: Document, name: str, namespace: str) -> Sequence[str]:
        for key in (f"{namespace}/{name}", name, f"{namespace}/*", "*"):
            if key in self._given and ("*" not in key or document.kind == "Pod"):
                self._unused.discard(key)
                return self._given[key]
        return string(document.annotations, ANNOTATION).replace(",", " ").split()

    def refuse_doubts(self) -> None:
        for name in sorted(self._unused):
            raise RenderError(f"a node group is given for {name}, which has no port on a node", "check the name")
        if self._in_doubt:
            first, listed = self._in_doubt[0], ", ".join(dict.fromkeys(map(str, self._in_doubt)))
            fix = f"say so for each, as in --node-group {first.name}=master; or with the annotation {ANNOTATION}"
            raise RenderError(f"the files do not show on which nodes these are: {listed}", fix, first.position())


def matrix(wiring: Wiring, all_ports: bool = False, placements: Placements | None = None) -> list[Row]:
    placements = placements or Placements()
    groups = list(dict.fromkeys([*node_groups(wiring.pods), *sorted(placements.named_groups())]))
    rows = [
        Row("Ingress", protocol, port, pod.namespace, service, pod.name, container, group)
        for pod in wiring.pods
        for protocol, port, service, container in _ports(wiring, pod, all_ports)
        for group in placements.of_pod(pod, groups)
    ]
    rows += [*_node_ports(wiring, groups), *_declared_ports(wiring, placements)]
    order = {group: place for place, group in enumerate(groups)}
    return sorted(dict.fromkeys(rows), key=lambda row: (order.get(row.node_group, len(order)), row.port, row.protocol))


def _declared_ports(wiring: Wiring, placements: Placements) -> Iterator[Row]:
    """A Service with no selector may stand for a program that the node itself runs."""
    for service in (each for each in wiring.services if not mapping(each.document.data, "spec", "selector")):
        for group in placements.of_service(service.document):
            for _, entry in service.ports:
                if port := port_number(target_of(entry)) or port_number(entry.get("port")):
                    yield Row(
                        "Ingress", protocol_of(entry), port, service.namespace, service.document.name, "", "", group
                    )


def _ports(wiring: Wiring, pod: Pod, all_ports: bool) -> Iterator[tuple[str, int, str, str]]:
    routes = wiring.routes[pod]
    on_host = list(host_ports(pod))
    found: list[tuple[Listener, int]] = [
        (each.listener, each.port) for each in on_host if is_open_on_the_node(wiring, each)
    ]
    if all_ports and not pod.host_network:
        found += [(each, each.port) for each in pod.listeners if not wiring.is_on_loopback(pod, each)]
    for listener, port in found:
        # A port that one container declares on behalf of another counts once, for the one that binds it.
        if listener.bind or not any(each.bind for each in pod.on_port(listener.port, listener.protocol)):
            leading = (route for route in routes if route.leads_to(listener))
            yield (
                listener.protocol,
                port,
                next((route.service.document.name for route in leading), ""),
                listener.container.name,
            )
    if not pod.host_network and not all_ports:
        return
    for route in routes:
        selected = route.service.pods[:MOST_RIVALS]
        if route.port and not any(each.on_port(route.port, route.protocol) for each in (pod, *selected)):
            # Only the Service shows this one.
            only = pod.containers[0].name if len(pod.containers) == 1 else ""
            yield route.protocol, route.port, route.service.document.name, only


def is_open_on_the_node(wiring: Wiring, port: HostPort) -> bool:
    is_local = port.pod.host_network and wiring.is_on_loopback(port.pod, port.listener)
    return not is_local and scope_of(port.host) != "loopback"


def _node_ports(wiring: Wiring, groups: list[str]) -> Iterator[Row]:
    """Every node accepts a node port, wherever the pods run."""
    for service in wiring.services:
        pod = service.pods[0] if service.pods else None
        health = {"nodePort": service.document.data.get("spec", {}).get("healthCheckNodePort")} if service.ports else {}
        for entry in (*(entry for _, entry in service.ports), health):
            if port := port_number(entry.get("nodePort")):
                container = next((each.container.name for each in pod.behind(entry)), "") if pod else ""
                for group in groups:
                    yield Row(
                        "Ingress",
                        protocol_of(entry),
                        port,
                        service.namespace,
                        service.document.name,
                        pod.name if pod else "",
                        container,
                        group,
                    )
