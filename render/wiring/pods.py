"""Pods, whatever kind of workload holds them, and the ports that their containers listen on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import FieldPath, Map, mapping, maps, numbered, string
from render.image import reference
from render.kube import options
from render.kube.document import Document
from render.kube.options import ConfigMaps, Option
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring import binds
from render.wiring.binds import Bind, Scope, scope_of

PROBES = ("startupProbe", "livenessProbe", "readinessProbe")
TOKEN_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
METRICS_NAME = re.compile(r"metric|telemetry|monitoring|^prom|diagnostics")


def port_number(value: Any) -> int | None:
    value = value if type(value) is int else assume_defaults(value)
    return value if type(value) is int else None


def protocol_of(entry: Map) -> str:
    return string(entry, "protocol") or "TCP"


def target_of(service_port: Map) -> Any:
    return service_port.get("targetPort") or service_port.get("port")


def known_namespace(document: Document) -> str:
    """Empty when the namespace is only settled at install time."""
    namespace = document.namespace
    if "${" in namespace:
        namespace = assume_defaults(str(namespace))
    return "" if is_unknown(namespace) else namespace


class Container(Struct, eq=False):
    data: Map
    path: FieldPath
    name: str
    options: list[Option]
    flags: dict[str, Option]
    binds: list[Bind]
    is_proxy: bool

    def flag(self, key: str) -> str:
        option = self.flags.get(key)
        return option.value or "" if option else ""

    def values(self, key: str) -> list[str]:
        """The items of a flag that takes a comma-separated list and may be repeated."""
        given = (option.value or "" for option in self.options if option.is_flag and option.key == key)
        return [item for value in given for item in value.split(",") if item]

    @property
    def upstream(self) -> tuple[str, int] | None:
        """The host and port on this pod that a proxy forwards to."""
        found = re.match(r"(https?)://([^/]*)", self.flag("upstream"))
        if not found:
            return None
        address = binds.split_address(found[2]) or binds.split_address(
            f"{found[2]}:{80 if found[1] == 'http' else 443}"
        )
        local = address and (scope_of(address[0]) in ("loopback", "any") or address[0] == options.POD_IP)
        return address if local else None

    def volume_of(self, path: str) -> str | None:
        """The name of the volume that provides a file."""
        path = path.replace("/var/run/", "/run/", 1)
        for mount in maps(self.data, "volumeMounts"):
            folder = string(mount, "mountPath").replace("/var/run/", "/run/", 1).rstrip("/")
            if path == folder or path.startswith(folder + "/"):
                return string(mount, "name")
        return None

    @property
    def has_own_credentials(self) -> bool:
        """Whether a proxy can ask the API server without the token that Kubernetes mounts."""
        return bool(self.flag("kubeconfig") or self.volume_of(f"{TOKEN_FOLDER}/token"))

    def exempts(self, path: str) -> bool:
        """Whether a proxy lets requests for `path` through unchecked."""
        return any(matches_path(pattern, path) for pattern in self.values("ignore-paths"))


def matches_path(pattern: str, path: str) -> bool:
    """Go's `path.Match`, where no wildcard crosses a slash, on a URL's path."""
    from fnmatch import fnmatchcase

    patterns = re.sub(r"\\(.)", r"[\1]", pattern.replace("[^", "[!")).split("/")
    parts = ("/" + path.partition("?")[0].removeprefix("/")).split("/")
    return len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))


class Listener(Struct, eq=False):
    """A port of a container: declared under `ports`, bound by an option, or both."""

    container: Container
    port: int
    protocol: str
    path: FieldPath
    declared: Map | None = None
    bind: Bind | None = None

    @property
    def name(self) -> str:
        return string(self.declared, "name")

    @property
    def host(self) -> str | None:
        return self.bind.host if self.bind else None

    @property
    def scope(self) -> Scope:
        return scope_of(self.host)

    @property
    def is_sure(self) -> bool:
        return bool(self.declared or self.container.is_proxy or (self.bind and self.bind.is_sure))

    @property
    def is_proxy(self) -> bool:
        """Whether this is the port on which a proxy asks for credentials over TLS."""
        return self.container.is_proxy and self.bind is not None and self.bind.option.key == "secure-listen-address"


class Pod:
    """A pod template, a bare pod, or a static pod in a MachineConfig."""

    def __init__(
        self, document: Document, namespace: str, template: Map, path: FieldPath, config_maps: ConfigMaps
    ) -> None:
        self.document = document
        self.template = template
        self.path = path
        self.spec = mapping(template, "spec")
        self.labels = mapping(template, "metadata", "labels")
        self.is_static = document.kind == "MachineConfig"
        self.name = string(template, "metadata", "name") if self.is_static else document.name
        self.namespace = (string(template, "metadata", "namespace") or "default") if self.is_static else namespace
        self.host_network = assume_defaults(self.spec.get("hostNetwork")) is True
        self.account = string(self.spec, "serviceAccountName") or string(self.spec, "serviceAccount") or "default"
        self._config_maps = config_maps
        self.containers: list[Container] = []
        self.refresh()

    def refresh(self, *edited: Map) -> None:
        """Read new containers, and those whose options were edited, and find the listeners again."""
        known = {id(each.data): each for each in self.containers if not any(each.data is data for data in edited)}
        self.containers = [
            known.get(id(data)) or _container(data, ("spec", field, index), self._config_maps)
            for field in ("containers", "initContainers")
            for index, data in numbered(self.spec, field)
            if field == "containers" or data.get("restartPolicy") == "Always"
        ]
        self.proxies = [container for container in self.containers if container.is_proxy]
        self.apps = [container for container in self.containers if not container.is_proxy]
        self.listeners = [each for container in self.containers for each in _listeners(container, bool(self.proxies))]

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
        """The ports that a name or an option shows to be for metrics, and those of proxies."""
        return {
            each.port
            for each in self.listeners
            if each.is_proxy
            or (
                not each.container.is_proxy
                and (METRICS_NAME.search(each.name) or (each.bind and each.bind.role.metrics))
            )
        }

    def proxy_on(self, port: int | None) -> Container | None:
        return next((each.container for each in self.on_port(port) if each.is_proxy), None)

    def handlers(self) -> Iterator[tuple[Container, FieldPath, Map]]:
        """Each probe and lifecycle hook that the kubelet aims at a port."""
        for container in self.containers:
            hooks = [("lifecycle", hook) for hook in mapping(container.data, "lifecycle")]
            for where in [(probe,) for probe in PROBES if probe in container.data] + hooks:
                for how in ("httpGet", "tcpSocket", "grpc"):
                    if handler := mapping(container.data, *where, how):
                        yield container, (*where, how), handler

    def position(self, *path: str | int) -> Position:
        return self.document.position(*self.path, *(() if self.is_static else path))

    def error(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return RenderError(cause, fix, self.position(*path), str(self))

    def __str__(self) -> str:
        return f"static pod {self.namespace}/{self.name}" if self.is_static else str(self.document)


def _container(data: Map, path: FieldPath, config_maps: ConfigMaps) -> Container:
    found = options.read(data, config_maps)
    flags = {option.key: option for option in found if option.span is not None}
    image = reference.parse(string(data, "image"))
    named = "kube-rbac-proxy" in (image.name if image else "") or string(data, "name").startswith("kube-rbac-proxy")
    is_proxy = ("upstream" in flags and (named or "secure-listen-address" in flags)) or (
        named and "command" not in data
    )
    recognised = _proxy_binds(flags) if is_proxy else binds.recognise(found)
    return Container(data, path, string(data, "name"), found, flags, recognised, is_proxy)


def _proxy_binds(flags: dict[str, Option]) -> list[Bind]:
    role = binds.Role("proxy", "address", metrics=False, certain=True)
    found = [
        Bind(role, *address, option, option)
        for key in ("secure-listen-address", "insecure-listen-address")
        if (option := flags.get(key)) and (address := binds.split_address(option.value or ""))
    ]
    health = flags.get("proxy-endpoints-port")
    if found and health and re.fullmatch("[0-9]{1,5}", health.value or ""):
        found.append(Bind(role, found[0].host, int(health.value or 0), None, health))
    return found


def _listeners(container: Container, has_proxy: bool) -> list[Listener]:
    listeners = [
        Listener(container, port, protocol_of(entry), (*container.path, "ports", index), entry)
        for index, entry in numbered(container.data, "ports")
        if (port := port_number(entry.get("containerPort")))
    ]
    for bind in sorted(container.binds, key=lambda bind: bind.port is None):
        free = [each for each in listeners if each.protocol == "TCP" and each.bind is None]
        if bind.port is None:
            # A host alone is for the port of that name, or for the only port. A proxy may hide another.
            is_only = len(listeners) == 1 and not bind.role.purpose and not has_proxy
            free = [each for each in free if is_only or _is_named_for(each, bind)]
        else:
            free = [each for each in free if each.port == bind.port]
        for listener in free:
            listener.bind = bind
        if bind.port and not free and not any(each.port == bind.port and each.protocol != "TCP" for each in listeners):
            listeners.append(Listener(container, bind.port, "TCP", (*container.path, *bind.option.path), None, bind))
    return listeners


def _is_named_for(listener: Listener, bind: Bind) -> bool:
    purpose = bind.role.purpose.rpartition("-")[2]
    return bool(purpose) and purpose in listener.name
