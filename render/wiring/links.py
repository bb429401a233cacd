"""What points at a pod's ports: Services and monitors."""

from typing import Any

from msgspec import Struct

from render.fields import FieldPath, Map, mapping, numbered, string
from render.kube.document import Document
from render.wiring.containers import METRICS_NAME, Listener, port_number, protocol_of
from render.wiring.pods import Pod, target_of


class Service(Struct, eq=False):
    document: Document
    namespace: str
    labels: Map
    selector: Map
    pods: list[Pod]

    @property
    def ports(self) -> list[tuple[int, Map]]:
        return numbered(self.document.data, "spec", "ports")


class Route(Struct, eq=False):
    """One port of a Service, leading to one pod."""

    service: Service
    index: int
    entry: Map
    pod: Pod

    @property
    def target(self) -> Any:
        return target_of(self.entry)

    @property
    def protocol(self) -> str:
        return protocol_of(self.entry)

    @property
    def port(self) -> int | None:
        return self.pod.resolve(self.target, self.protocol)

    @property
    def meant_port(self) -> int | None:
        """A `targetPort` that names no declared port means the Service's own number, unless that has another name."""
        if self.port:
            return self.port
        number = port_number(self.entry.get("port"))
        return None if any(each.name for each in self.pod.on_port(number)) else number

    @property
    def is_for_metrics(self) -> bool:
        """Whether its name says so, or that of a Service which has no other port."""
        is_alone = len(self.service.ports) == 1 and self.service.document.name.endswith(
            ("-metrics", "-metrics-service")
        )
        return is_alone or METRICS_NAME.search(string(self.entry, "name")) is not None

    def leads_to(self, listener: Listener) -> bool:
        return (self.port, self.protocol) == (listener.port, listener.protocol)


class Monitor(Struct, eq=False):
    """A ServiceMonitor with the Services that it selects, or a PodMonitor with the pods."""

    document: Document
    namespaces: list[str]
    services: list[Service]
    pods: list[Pod]

    @property
    def endpoints(self) -> list[tuple[FieldPath, Map]]:
        field = "endpoints" if self.document.kind == "ServiceMonitor" else "podMetricsEndpoints"
        return [(("spec", field, index), entry) for index, entry in numbered(self.document.data, "spec", field)]


class Scrape(Struct, eq=False):
    """One endpoint of a monitor, leading to one pod."""

    monitor: Monitor
    path: FieldPath
    endpoint: Map
    pod: Pod
    route: Route | None
    implied: int | None = None
    """A PodMonitor's endpoint that names no port scrapes every declared one."""

    @property
    def names_the_port(self) -> bool:
        """Whether it names the pod's port itself, and not through a Service."""
        return not self.route and not self.implied

    @property
    def target(self) -> Any:
        if self.route:
            return self.route.target
        return self.implied or named_port(self.endpoint)

    @property
    def port(self) -> int | None:
        return self.pod.resolve(self.target)


def named_port(endpoint: Map) -> Any:
    return endpoint.get("port") or endpoint.get("portNumber") or endpoint.get("targetPort")


def scrapes_route(endpoint: Map, route: Route) -> bool:
    if endpoint.get("port"):
        return bool(endpoint["port"] == route.entry.get("name"))
    target = endpoint.get("targetPort")
    return not target or (route.port is not None and route.pod.resolve(target) == route.port)


def has_credentials(endpoint: Map, certificate_counts: bool = True) -> bool:
    """Whether a monitor's endpoint sends something that kube-rbac-proxy accepts.

    A proxy looks at a client certificate only if it has --client-ca-file.
    """
    tls = mapping(endpoint, "tlsConfig") if certificate_counts else {}
    return bool(
        endpoint.get("bearerTokenFile")
        or string(endpoint, "bearerTokenSecret", "name")
        or mapping(endpoint, "authorization", "credentials")
        or endpoint.get("oauth2")
        or tls.get("certFile")
        or tls.get("cert")
    )
