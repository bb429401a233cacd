"""Pods, whatever kind of workload holds them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from render.errors import Position, RenderError
from render.fields import FieldPath, Map, mapping, maps, numbered, string
from render.kube import olm
from render.kube.document import Document
from render.kube.kinds import CONTAINER_LISTS
from render.kube.options import ConfigMaps
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring.containers import (
    METRICS_NAME,
    Container,
    Knowledge,
    Listener,
    listeners_of,
    protocol_of,
    read_container,
)

_RUN_ONCE = ("Job", "CronJob")
PROBES = ("startupProbe", "livenessProbe", "readinessProbe")


def target_of(service_port: Map) -> Any:
    return service_port.get("targetPort") or service_port.get("port")


def known_namespace(document: Document) -> str:
    """Empty when the namespace is only settled at install time."""
    namespace = document.namespace
    if "${" in namespace:
        namespace = assume_defaults(str(namespace))
    is_open = is_unknown(namespace) or (namespace == olm.NO_NAMESPACE and document.kind == olm.KIND)
    return "" if is_open else namespace


class Subject(NamedTuple):
    """Whom a binding names."""

    kind: str
    namespace: str
    """Of a ServiceAccount. Empty if that is only settled at install time."""
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Handler(NamedTuple):
    """A probe or lifecycle hook that the kubelet aims at a port."""

    container: Container
    path: FieldPath
    data: Map

    @property
    def how(self) -> str:
        """`httpGet`, `tcpSocket` or `grpc`."""
        return str(self.path[-1])

    @property
    def name(self) -> str:
        return str(self.path[-2])

    @property
    def is_hook(self) -> bool:
        return self.path[0] == "lifecycle"


class Pod:
    """A pod template, a bare pod, or a static pod in a MachineConfig."""

    def __init__(
        self,
        document: Document,
        namespace: str,
        template: Map,
        path: FieldPath,
        config_maps: ConfigMaps,
        knowledge: Knowledge,
    ) -> None:
        self.document = document
        self.template = template
        self.path = path
        self.spec = mapping(template, "spec")
        self.labels = mapping(template, "metadata", "labels")
        self.is_static = document.kind == "MachineConfig"
        self.is_in_bundle = document.kind == olm.KIND
        """It is one of the Deployments of an OLM ClusterServiceVersion."""
        self.kind = "Deployment" if self.is_in_bundle else document.kind
        self.name = document.name
        if self.is_static:
            self.name = string(template, "metadata", "name")
        elif self.is_in_bundle:
            self.name = string(document.data, *path[:-2], "name")
        self.namespace = (string(template, "metadata", "namespace") or "default") if self.is_static else namespace
        self.host_network = assume_defaults(self.spec.get("hostNetwork")) is True
        self.account = string(self.spec, "serviceAccountName") or string(self.spec, "serviceAccount") or "default"
        self.subject = Subject("ServiceAccount", self.namespace, self.account)
        self._config_maps, self._knowledge = config_maps, knowledge
        self.containers: list[Container] = []
        self.refresh()

    def refresh(self, *edited: Map) -> None:
        """Read new containers, and those whose options were edited, and find the listeners again."""
        known = {id(each.data): each for each in self.containers if not any(each.data is data for data in edited)}
        self.containers = [
            known.get(id(data)) or self.read(data, ("spec", field, index))
            for field in CONTAINER_LISTS
            for index, data in numbered(self.spec, field)
            if field == "containers" or data.get("restartPolicy") == "Always"
        ]
        self.proxies = [container for container in self.containers if container.is_proxy]
        self.apps = [container for container in self.containers if not container.is_proxy]
        self.listeners = [each for container in self.containers for each in listeners_of(container, bool(self.proxies))]

    @property
    def selector(self) -> Map:
        """Its workload's."""
        return mapping(self.document.data, *self.path[:-1], "selector")

    @property
    def written_namespace(self) -> str:
        """The namespace for an object that is to stand beside its workload."""
        return "" if self.is_in_bundle and not known_namespace(self.document) else self.document.namespace

    @property
    def known_as(self) -> str:
        """The name by which users can ask for it."""
        return self.name or string(self.document.metadata, "generateName").rstrip("-")

    def read(self, container: Map, path: FieldPath) -> Container:
        return read_container(container, path, self._config_maps, self._knowledge)

    def resolve(self, port: Any, protocol: str = "TCP") -> int | None:
        """The number of a port that is given by number or by name."""
        port = port if type(port) is int else assume_defaults(port)
        if type(port) is int:
            return port
        named = (each.port for each in self.listeners if each.name == port and each.protocol == protocol)
        return next(named, None) if port else None

    def on_port(self, port: int | None, protocol: str = "TCP") -> list[Listener]:
        return [each for each in self.listeners if each.port == port and each.protocol == protocol]

    def behind(self, service_port: Map) -> list[Listener]:
        protocol = protocol_of(service_port)
        return self.on_port(self.resolve(target_of(service_port), protocol), protocol)

    def volume_names(self) -> list[str]:
        claims = maps(self.document.data, "spec", "volumeClaimTemplates")
        return [string(each, "name") for each in maps(self.spec, "volumes")] + [
            string(each, "metadata", "name") for each in claims
        ]

    def metrics_ports(self) -> set[int]:
        """The ports that a name, an option or a known app shows to be for metrics, and those of proxies."""
        ports = {each.port for each in self.listeners if each.is_proxy or _is_for_metrics(each)}
        # A Job or a Helm hook often borrows an app's image for some other command.
        if self.document.kind not in _RUN_ONCE and "helm.sh/hook" not in self.document.annotations:
            known = (socket for app in self.apps for socket in app.sockets if socket.is_on and socket.is_certain)
            ports |= {socket.port for socket in known if socket.port}
        return ports

    def server_of(self, port: int) -> Container | None:
        """The app that serves a port, where that can be told."""
        listeners = [each for each in self.on_port(port) if not each.container.is_proxy]
        for candidates in (
            {each.container for each in listeners if each.bind},
            {app for app in self.apps if app.socket_on(port)},
            {each.container for each in listeners},
            set(self.apps),
        ):
            if len(candidates) == 1:
                return candidates.pop()
        return None

    def proxy_on(self, port: int | None) -> Container | None:
        return next((each.container for each in self.on_port(port) if each.is_proxy), None)

    def proxy_for(self, port: int) -> Container | None:
        """The proxy that forwards to a port."""
        return next((proxy for proxy in self.proxies if proxy.upstream and proxy.upstream.port == port), None)

    def is_on_host(self, port: int) -> bool:
        return self.host_network or any(each.declared and each.declared.get("hostPort") for each in self.on_port(port))

    def handlers(self) -> Iterator[Handler]:
        for container in self.containers:
            hooks = [("lifecycle", hook) for hook in mapping(container.data, "lifecycle")]
            for where in [(probe,) for probe in PROBES if probe in container.data] + hooks:
                for how, handler in mapping(container.data, *where).items():
                    if how in ("httpGet", "tcpSocket", "grpc") and handler and isinstance(handler, dict):
                        yield Handler(container, (*where, how), handler)

    def position(self, *path: str | int) -> Position:
        return self.document.position(*self.path, *(() if self.is_static else path))

    def error(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return RenderError(cause, fix, self.position(*path), str(self))

    def __str__(self) -> str:
        if self.is_in_bundle:
            return f"Deployment {self.name} of {self.document.name}"
        return f"static pod {self.namespace}/{self.name}" if self.is_static else str(self.document)


def _is_for_metrics(listener: Listener) -> bool:
    if listener.container.is_proxy or listener.protocol != "TCP":
        return False
    is_bound_for_metrics = listener.bind is not None and listener.bind.role.metrics and listener.is_sure
    return is_bound_for_metrics or METRICS_NAME.search(listener.name) is not None
