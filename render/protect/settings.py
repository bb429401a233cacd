"""One `protect` entry, as users write it."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field, to_builtins

from render.errors import RenderError
from render.fields import Map, describe
from render.kube.options import Setting
from render.settings import Settings, convert
from render.wiring.proxy import cipher_fault

PortNumber = Annotated[int, Meta(ge=1, le=65535)]
TlsVersion = Literal["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]
EVERYTHING = "*"
FOR_ONE_PORT = ("port", "container", "bindArg", "serviceName", "cmd")
_NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"


class ResourceAttributes(Settings, omit_defaults=True):
    """What a caller must be allowed to `get`, in place of the URL /metrics."""

    resource: str
    namespace: str = ""
    api_group: str = ""
    api_version: str = ""
    subresource: str = ""
    name: str = ""


class Protect(Settings, omit_defaults=True):
    """Put kube-rbac-proxy in front of one port of a workload."""

    workload: str
    """`NAME` or `KIND/NAME`. The name `*` stands for every open metrics port and every existing proxy."""
    port: PortNumber | str | None = None
    namespace: str = ""
    container: str = ""
    listen_port: PortNumber | None = None
    tls: str = ""
    """Empty leaves an existing proxy's certificate alone, and makes a new one self-signed."""
    issuer: str = ""
    monitor: bool | None = None
    scraper: Literal["account", "prometheus"] | None = None
    """Whose token monitors send: that of a new account which may only read metrics, or Prometheus's own."""
    bind_arg: str | list[str] = ""
    keep_bind: bool | None = None
    network_policy: bool | None = None
    """The cluster enforces NetworkPolicies, and the input holds all that select these pods."""
    open_paths: list[str] = []
    """Paths on the port that serve only health, and that probes may reach with no token."""
    allow_paths: list[str] = []
    """Paths besides the metrics that callers with a token may ask for. `*` stands for any text but a slash."""
    cmd: list[str] | None = None
    """The image's own CMD, for a container with no `command` or `args` that must be given a flag."""
    image: str = ""
    service_name: str = ""
    resource_attributes: ResourceAttributes | None = None
    client_ca: str = field(default="", name="clientCA")
    cipher_suites: list[str] = []
    min_tls_version: TlsVersion | None = None
    resources: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.workload, str):
            raise RenderError(f"`workload` is {describe(self.workload)}", "write [KIND/]NAME[:PORT]")
        name, colon, port = self.workload.partition(":")
        if colon and self.port is None:
            self.workload, self.port = name, port
        if isinstance(self.port, str) and re.fullmatch("[0-9]{1,9}", self.port):
            self.port = int(self.port)
        if not re.fullmatch(r"([\w.]+/)?[^/:]+", self.workload) or self.port == "":
            raise RenderError(f"{self.workload!r} does not name a workload", "write [KIND/]NAME[:PORT]")
        if isinstance(self.port, int) and not 0 < self.port < 65536:
            raise RenderError(f"{self.port} is not a port", "give a number from 1 to 65535")
        if not re.fullmatch(f"|self-signed|cert-manager|openshift|secret:{_NAME}", self.tls):
            raise RenderError(
                f"unknown `tls` mode {self.tls!r}", "use self-signed, cert-manager, openshift or secret:NAME"
            )
        if not re.fullmatch(rf"|(secret|configMap):{_NAME}(/[-\w.]+)?", self.client_ca):
            raise RenderError(f"`clientCA` is {self.client_ca!r}", "write secret:NAME[/KEY] or configMap:NAME[/KEY]")
        if self.issuer and (
            self.tls != "cert-manager" or not re.fullmatch(f"((Cluster)?Issuer/)?{_NAME}", self.issuer)
        ):
            raise RenderError(
                "`issuer` is [ClusterIssuer/]NAME, and goes with `tls: cert-manager`", "correct one of them"
            )
        if self.bind_arg and self.keep_bind:
            raise RenderError("`bindArg` and `keepBind` contradict each other", "give one of them")
        if fault := cipher_fault(self.cipher_suites, self.min_tls_version):
            raise RenderError(*fault)
        for key, paths in (("openPaths", self.open_paths), ("allowPaths", self.allow_paths)):
            if not all(path.startswith("/") for path in paths):
                raise RenderError(f"a path in `{key}` does not start with /", "write it like /healthz")
        if self.name == EVERYTHING and (given := [key for key in FOR_ONE_PORT if key in self.given()]):
            raise RenderError(f"`{given[0]}` cannot hold for every workload", "give it in an entry that names one")

    def given(self) -> Map:
        """The settings that are not left to their defaults, as users write them."""
        given: Map = to_builtins(self)
        return given

    def over(self, base: Protect) -> Protect:
        """This entry, with whatever it leaves open taken from another."""
        inherited = base.given()
        if self.bind_arg:
            inherited.pop("keepBind", None)
        if self.tls:
            inherited.pop("issuer", None)
        return convert({**inherited, **self.given()}, Protect)

    @property
    def name(self) -> str:
        return self.workload.rpartition("/")[2]

    @property
    def bind_args(self) -> list[Setting]:
        """The flags and variables of `bindArg`."""
        given = [self.bind_arg] if isinstance(self.bind_arg, str) else self.bind_arg
        found: list[Setting] = []
        for word in (word for text in given for word in text.split()):
            name, equals, value = word.partition("=")
            if word.startswith("-") or (equals and re.fullmatch(r"[A-Za-z_]\w*", name)):
                found.append(Setting(name, value if equals else None))
            elif found and found[-1].value is None:
                found[-1] = Setting(found[-1].name, word)
            else:
                raise RenderError(f"`bindArg` holds {word!r}", "write --flag=127.0.0.1:PORT or VARIABLE=127.0.0.1:PORT")
        return found


def option(key: str, value: object = None) -> str:
    """How to give a setting, in a project file and on the command line."""
    flag = "--" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), key)
    return f"`{key}: true` ({flag})" if value is None else f"`{key}: {value}` ({flag}={value})"


def as_entry(given: str | Protect) -> Protect:
    return Protect(workload=given) if isinstance(given, str) else given
