"""A container, what its options say, and the ports that it listens on."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from render.fields import FieldPath, Map, maps, numbered, string
from render.image import reference
from render.image.bundle import PROXY_IMAGE
from render.image.reference import Image
from render.kube import options
from render.kube.options import ConfigMaps, Option
from render.kube.placeholders import assume_defaults
from render.wiring import binds, publishers
from render.wiring.apps import App, Apps
from render.wiring.binds import Address, Bind, Scope, scope_of
from render.wiring.sockets import Socket, sockets

TOKEN_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
# Not KEDA's `metricsservice`, nor the port on which a collector takes metrics in.
METRICS_NAME = re.compile(
    r"^(?!.*(?:grpc|otlp|ingest|receiv|push|metrics-?service$))(?:.*(?:metric|telemetry|monitoring|-prom)|prom)"
)


def port_number(value: Any) -> int | None:
    value = value if type(value) is int else assume_defaults(value)
    return value if type(value) is int else None


def protocol_of(entry: Map) -> str:
    return string(entry, "protocol") or "TCP"


class Knowledge(Struct, frozen=True):
    """What helps to read a container, besides its own fields."""

    apps: Apps
    unmirrored: dict[str, str]
    """For each image that has been pointed at a mirror, what it was."""


class Container(Struct, eq=False):
    data: Map
    path: FieldPath
    name: str
    image: Image | None
    options: list[Option]
    flags: dict[str, Option]
    binds: list[Bind]
    is_proxy: bool = False
    upstream: Address | None = None
    """The host and port on this pod that a proxy forwards to."""
    app: App | None = None
    sockets: list[Socket] = []
    """Where `app` serves its metrics."""
    doubt: str = ""
    """Why the row of `app` may not be trusted to add a flag or a CMD."""

    def socket_on(self, port: int) -> Socket | None:
        return next((each for each in self.sockets if each.is_on and each.port == port), None)

    def quoted_addresses(self) -> Iterator[tuple[Option, Address]]:
        """Options whose address has quote marks in it. Only a shell would take those off."""
        for option in self.options:
            quoted = option.value and option.value[0] in "\"'" and option.value[-1] == option.value[0]
            if quoted and (role := binds.role_of(option.key)) and role.certain:
                address = binds.split_address((option.value or "")[1:-1])
                if address and scope_of(address.host) in ("any", "loopback"):
                    yield option, address

    def flag(self, key: str) -> str:
        option = self.flags.get(key)
        return option.value or "" if option else ""

    def values(self, key: str) -> list[str]:
        """The items of a flag that takes a comma-separated list and may be repeated."""
        given = (option.value or "" for option in self.options if option.is_flag and option.key == key)
        return [item for value in given for item in value.split(",") if item]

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

    def serves(self, path: str) -> bool:
        """Whether a proxy forwards requests for `path` at all."""
        allowed = self.values("allow-paths")
        return not allowed or any(matches_path(pattern, path) for pattern in allowed)


def url_path(url: str) -> str:
    """The path that a server sees, for what a probe or a monitor calls its `path`."""

    return "/" + unquote(url.partition("?")[0]).removeprefix("/")


def as_pattern(path: str) -> str:
    """A path as the proxy's flags must have it, since they take wildcards."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path)


def matches_path(pattern: str, path: str) -> bool:
    """Go's `path.Match`, where no wildcard crosses a slash, on a URL's path."""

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


def read_container(data: Map, path: FieldPath, config_maps: ConfigMaps, knowledge: Knowledge) -> Container:
    found = options.read(data, config_maps)
    flags = {option.key: option for option in found if option.is_flag}
    name, written = string(data, "name"), string(data, "image")
    image = reference.parse_loosely(assume_defaults(str(knowledge.unmirrored.get(written, written))))
    is_named_proxy = PROXY_IMAGE in (image.name if image else "") or name.startswith(PROXY_IMAGE)
    forwards = "upstream" in flags and (is_named_proxy or "secure-listen-address" in flags)
    if forwards or (is_named_proxy and "command" not in data):
        return Container(
            data, path, name, image, found, flags, _proxy_binds(flags), is_proxy=True, upstream=_upstream(flags)
        )
    container = Container(data, path, name, image, found, flags, binds.recognise(found))
    if image and (app := knowledge.apps.find(image, data)):
        container.app = app
        container.doubt = "" if app in knowledge.apps.own else publishers.doubt(app, image, data)
        container.sockets = list(sockets(app, image, found))
        _reconcile(container)
    return container


def _reconcile(container: Container) -> None:
    """Square what is known of the app with what its manifest shows."""
    live = [socket for socket in container.sockets if socket.is_on]
    known = [socket.bind for socket in live if socket.bind]
    read = [option for bind in known for option in (bind.host_option, bind.port_option)]
    container.binds = [bind for bind in container.binds if not any(bind.option is each for each in read)] + known

    # A config file may have moved its one port: then the manifest shows another, and not the default.
    declared = {port_number(each.get("containerPort")): string(each, "name") for each in maps(container.data, "ports")}
    shown = {port for port, name in declared.items() if METRICS_NAME.search(name)}
    shown |= {bind.port for bind in container.binds if bind.role.metrics and bind.port}
    if len(live) == len(shown) == 1 and not (live[0].bind or live[0].row.shared) and live[0].port not in declared:
        live[0].port = shown.pop()


def _upstream(flags: dict[str, Option]) -> Address | None:
    found = re.match(r"(https?)://([^/]*)", flags["upstream"].value or "") if "upstream" in flags else None
    if not found:
        return None
    scheme, place = found.groups()
    address = binds.split_address(place) or binds.split_address(f"{place}:{80 if scheme == 'http' else 443}")
    if address and (scope_of(address.host) in ("loopback", "any") or address.host == options.POD_IP):
        return address
    return None


def _proxy_binds(flags: dict[str, Option]) -> list[Bind]:
    role = binds.Meaning("proxy", "address", metrics=False, certain=True)
    found = [
        Bind(role, *address, option, option)
        for key in ("secure-listen-address", "insecure-listen-address")
        if (option := flags.get(key)) and (address := binds.split_address(option.value or ""))
    ]
    health = flags.get("proxy-endpoints-port")
    if found and health and re.fullmatch("[0-9]{1,5}", health.value or ""):
        found.append(Bind(role, found[0].host, int(health.value or 0), None, health))
    return found


def listeners_of(container: Container, has_proxy: bool) -> list[Listener]:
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
