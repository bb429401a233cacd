"""One `protect` entry, as users write it."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from render.errors import RenderError
from render.settings import Settings

Port = Annotated[int, Meta(ge=1, le=65535)]
TlsVersion = Literal["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]
_NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"


class ResourceAttributes(Settings, omit_defaults=True):
    """What a caller must be allowed to `get`, in place of the URL /metrics."""

    resource: str
    namespace: str = ""
    api_group: str = ""
    api_version: str = ""
    subresource: str = ""
    name: str = ""


class Protect(Settings):
    """Put kube-rbac-proxy in front of one port of a workload."""

    workload: str
    """`NAME` or `KIND/NAME`."""
    port: Port | str | None = None
    namespace: str = ""
    container: str = ""
    listen_port: Port | None = None
    tls: str = ""
    """Empty leaves an existing proxy's certificate alone, and makes a new one self-signed."""
    issuer: str = ""
    monitor: bool = False
    bind_arg: str | list[str] = ""
    keep_bind: bool = False
    image: str = ""
    service_name: str = ""
    resource_attributes: ResourceAttributes | None = None
    client_ca: str = field(default="", name="clientCA")
    cipher_suites: list[str] = field(default_factory=list)
    min_tls_version: TlsVersion | None = None
    resources: dict[str, Any] | None = None

    def __post_init__(self) -> None:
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

    @property
    def name(self) -> str:
        return self.workload.rpartition("/")[2]

    @property
    def bind_args(self) -> list[tuple[str, str | None]]:
        """The flags and variables of `bindArg`, as names and values."""
        given = [self.bind_arg] if isinstance(self.bind_arg, str) else self.bind_arg
        pairs: list[tuple[str, str | None]] = []
        for word in (word for text in given for word in text.split()):
            name, equals, value = word.partition("=")
            if word.startswith("-") or (equals and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name)):
                pairs.append((name, value if equals else None))
            elif pairs and pairs[-1][1] is None:
                pairs[-1] = (pairs[-1][0], word)
            else:
                raise RenderError(f"`bindArg` holds {word!r}", "write --flag=127.0.0.1:PORT or VARIABLE=127.0.0.1:PORT")
        return pairs


def option(key: str, value: object = None) -> str:
    """How to give a setting, in a project file and on the command line."""
    flag = "--" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), key)
    return f"`{key}: true` ({flag})" if value is None else f"`{key}: {value}` ({flag}={value})"
