"""Recognising, from the names of its options, where an app listens."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from render.kube.options import POD_IP, Option

Scope = Literal["any", "loopback", "address", "unknown"]

# An option's name is a purpose and a part, in either order, perhaps with a verb and a prefix:
# `metrics-bind-address`, `listen-metrics-addr`, `telemetry-port`, `MYAPP_METRICS_HOST`.
_PARTS = {
    "addr": "address",
    "address": "address",
    "endpoint": "address",
    "host": "address",
    "ip": "address",
    "port": "port",
}
_URLS = ("url", "urls", "uri")  # Only with a verb, since most name a server to call.
_VERBS = {"bind", "binding", "listen", "listening", "serve", "serving"}
_METRICS = {"metrics", "metric", "telemetry", "diagnostics", "monitoring", "exporter"}
_METRICS_WITH_VERB = {"web", "prometheus", "prom"}  # Without a verb, these name a server to call.
_SERVED = {"health", "healthz", "healthcheck", "probe", "readiness", "liveness", "pprof", "profiler", "debug", "status"}
_MAIN = {"http", "https", "secure", "insecure", "server", "grpc"}
_REMOTE = {
    "otlp",
    "otel",
    "statsd",
    "push",
    "pushgateway",
    "remote",
    "collector",
    "upstream",
    "target",
    "advertise",
    "datadog",
    "kubelet",
    "service",
}

_ADDRESS = re.compile(r"(?:\[([^\]]*)\]|([^:/\s]*)):([0-9]{1,5})(?:/tcp)?")
_URL = re.compile(r"(https?://)([^/,]+)(/[^,]*)?")
_HOST = re.compile(r"\[?([0-9a-fA-F:]*:[0-9a-fA-F:]*|[^:/\s]*?)\]?")

_OTHER_JOBS = ("health", "probe", "pprof", "profil", "debug", "webhook", "grpc")


class Meaning(Struct, frozen=True):
    purpose: str
    """What pairs a host option with its port option: `telemetry`, or nothing for the app's main port."""
    part: str
    metrics: bool
    certain: bool
    """The name alone shows that the app listens there, rather than connects to it."""

    @property
    def is_for_another_job(self) -> bool:
        return not self.metrics and any(word in self.purpose for word in _OTHER_JOBS)


class Bind(Struct):
    """One socket that the options describe. The host or the port may be left to the app's default."""

    role: Meaning
    host: str | None
    port: int | None
    host_option: Option | None
    port_option: Option | None

    def __str__(self) -> str:
        options = (self.host_option, self.port_option if self.port_option is not self.host_option else None)
        return " ".join(str(option) for option in options if option)

    @property
    def is_sure(self) -> bool:
        """Whether this cannot be a client's setting, as `--port=6379` or `--metrics-addr=localhost:9090` can."""
        has_verb = not _VERBS.isdisjoint(self.option.key.split("-"))
        shared = self.option.path == ("envFrom",)
        return not shared and (
            has_verb or scope_of(self.host) == "any" or (self.role.metrics and self.host != "localhost")
        )

    @property
    def option(self) -> Option:
        option = self.host_option or self.port_option
        assert option
        return option


@lru_cache(maxsize=4096)
def role_of(key: str) -> Meaning | None:
    words = key.split("-")
    verb = not _VERBS.isdisjoint(words)
    part = _PARTS.get(words[-1], "address" if words[-1] in _VERBS or (verb and words[-1] in _URLS) else None)
    if part is None or not _REMOTE.isdisjoint(words):
        return None
    purpose = [word for word in words if word not in _VERBS and word not in (*_PARTS, *_URLS, *_MAIN)]
    last = purpose[-1] if purpose else ""
    metrics = last in _METRICS or (verb and last in _METRICS_WITH_VERB) or key == "prometheus-port"
    certain = verb or metrics or last in _SERVED or key in ("http-endpoint", "port", "secure-port", "webhook-port")
    return Meaning("-".join(purpose), part, metrics, certain)


class Address(NamedTuple):
    host: str
    port: int


def split_address(text: str) -> Address | None:
    """`HOST:PORT`, perhaps with `tcp://` before it or `/tcp` after."""
    found = _ADDRESS.fullmatch(text.removeprefix("tcp://"))
    return Address(found[1] or found[2] or "", int(found[3])) if found else None


def address_in(text: str) -> Address | None:
    """As `split_address`, or in URL form."""
    url = _URL.fullmatch(text)
    return split_address(url[2] if url else text)


def join_address(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def with_host(address: str, host: str, port: int) -> str:
    """An address like this one, with another host."""
    if url := _URL.fullmatch(address):
        return url[1] + join_address(host, port) + (url[3] or "")
    before, after = "tcp://" if address.startswith("tcp://") else "", "/tcp" if address.endswith("/tcp") else ""
    return before + join_address(host, port) + after


def scope_of(host: str | None) -> Scope:
    if host in ("", "0.0.0.0", "::", "*", "+"):
        return "any"
    if host is None or ("$" in host and host != POD_IP):
        return "unknown"
    return "loopback" if host in ("localhost", "::1") or host.startswith("127.") else "address"


def recognise(options: list[Option]) -> list[Bind]:
    binds: dict[object, Bind] = {}
    hosts: dict[str, Bind] = {}
    for option in options:
        role, value = role_of(option.key), option.value
        if role is None or value is None:
            continue
        # A later option overrides an earlier one, but the exporter toolkit's flag may be repeated.
        slot = value if option.key == "web-listen-address" else option.key
        if address := address_in(value):
            host, port = address
            is_own = host == "localhost" or "$" in host or not re.search(r"[a-z]", host)
            may_be_called = value.startswith("http") and _VERBS.isdisjoint(option.key.split("-"))
            if scope_of(host) == "any" or (role.certain and is_own and not may_be_called):
                binds[slot] = Bind(role, host, port, option, option)
        elif value.isascii() and value.isdigit() and len(value) < 6:
            if role.certain or (option.is_flag and not role.purpose):
                binds[slot] = Bind(role, None, int(value), None, option)
        elif role.part == "address" and (alone := _HOST.fullmatch(value)) and _is_own_host(alone[1], role, option):
            hosts[role.purpose] = Bind(role, alone[1], None, option, None)
    paired = set()
    for bind in binds.values():
        if bind.host_option is None and (partner := hosts.get(bind.role.purpose)):
            bind.host, bind.host_option = partner.host, partner.host_option
            paired.add(bind.role.purpose)
    return [*binds.values(), *(bind for purpose, bind in hosts.items() if purpose not in paired)]


def _is_own_host(host: str, role: Meaning, option: Option) -> bool:
    if not host:
        return False  # An empty address turns the listener off as often as it opens it.
    if scope_of(host) == "any":
        return True
    own = scope_of(host) == "loopback" or host == POD_IP
    return own and (role.certain or (option.is_flag and not role.purpose))


# The flags that switch an app's metrics between its own authenticated HTTPS and plain HTTP, and their value for plain.
PLAIN_SWITCHES = {"metrics-secure": "false", "secure-metrics": "false", "insecure-diagnostics": "true"}
# The switch that goes with a bind flag even when it is not written: Cluster API's, then Kubebuilder's.
IMPLIED_SWITCHES = {"diagnostics-address": "insecure-diagnostics", "metrics-bind-address": "metrics-secure"}


def serves_tls(bind: Bind, flags: dict[str, Option]) -> bool | None:
    """Whether an app's flags make it serve HTTPS on this socket. None if they do not say."""
    for key, plain in PLAIN_SWITCHES.items():
        if bind.role.metrics and key in flags:
            return flags[key].is_true != (plain == "true")
    if (bind.option.value or "").startswith("https://"):
        return True
    words = bind.port_option.key.split("-") if bind.port_option else []
    return True if "secure" in words or "https" in words or "diagnostics" in words[:1] else None
