"""Apps that serve HTTPS on their metrics port, or ask for credentials there, by themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from render.fields import Map, string
from render.wiring import mounted
from render.wiring.binds import IMPLIED_SWITCHES, PLAIN_SWITCHES, Bind, serves_tls
from render.wiring.callers import Callers
from render.wiring.containers import Container
from render.wiring.links import has_credentials
from render.wiring.pods import Pod
from render.wiring.sockets import OFF

if TYPE_CHECKING:
    from render.wiring.exposure import Exposure
    from render.wiring.model import Wiring

_FOR_METRICS_TLS = re.compile(
    r"(?:[a-z]+-){0,2}(?:metrics?|telemetry|prometheus-exporter)-(?:(?:server|use|enable)-)?"
    r"(?:tls|ssl|secure|cert|https|dynamic-serving|auth(?:entication|orization)?(?![a-z]))"
)
_ONLY_TUNES_TLS = re.compile(r"version|cipher|verify|insecure|duration")
_SCAFFOLDED_PORT = 8443
"""Where Kubebuilder's scaffold and Cluster API serve their metrics, with authorization on by default."""


def tls_by_options(app: Container | None, port: int) -> str | None:
    """What in the app's options makes it serve HTTPS. Empty if they make it plain; None if they do not say."""
    if app is None:
        return None
    socket = app.socket_on(port)
    if socket and socket.tls:
        return socket.tls
    for bind in _binds(app, port):
        secure = serves_tls(bind, app.flags)
        if secure is not None:
            switches = [str(app.flags[key]) for key in PLAIN_SWITCHES if key in app.flags]
            return " ".join([str(bind), *switches]) if secure else ""
    if socket and socket.row.auth and socket.auth:
        return "it does so by default"
    return None


def signs_of_tls(wiring: Wiring, pod: Pod, app: Container | None, port: int, callers: Callers) -> Iterator[str]:
    """What suggests HTTPS, where the options do not say."""
    if scaffolded := _scaffolded(app, port):
        yield scaffolded
    yield from signs_in_settings(wiring, pod, app)
    for listener in pod.on_port(port):
        if listener.name.startswith("https"):
            yield f"the port is named {listener.name}"
    for route in callers.routes:
        if string(route.entry, "name").startswith("https") or route.entry.get("appProtocol") == "https":
            yield f"{route.service.document} calls it https"
    for scrape in callers.scrapes:
        if string(scrape.endpoint, "scheme").lower() == "https" or scrape.endpoint.get("basicAuth"):
            yield f"{scrape.monitor.document} scrapes it so"
    for each in callers.annotated:
        if each.annotations.get("prometheus.io/scheme") == "https":
            yield f"the annotations of {each.document} say https"
    for handler in callers.handlers:
        if handler.data.get("scheme") == "HTTPS":
            yield f"its {handler.name} uses HTTPS"


def signs_in_settings(wiring: Wiring, pod: Pod, app: Container | None) -> list[str]:
    """The options, and the settings in config files, that seem to turn on TLS for the metrics."""
    if app is None:
        return []
    given = [(each.name, each.key, each.value) for each in app.options]
    in_files = mounted.settings_of(wiring, pod, app, "(?i)tls|ssl|secure|cert|https")
    given += [(str(each), "-".join(each.names), each.value.text) for each in in_files]
    return [name for name, key, value in given if _turns_tls_on(key, value, given)]


def _turns_tls_on(key: str, value: str | None, given: list[tuple[str, str, str | None]]) -> bool:
    """An option such as `--metrics-tls-cert-file`, unless one such as `metrics.tls.enabled: false` stands beside it."""
    found = _FOR_METRICS_TLS.match(key)
    if not found or (value is not None and value.lower() in OFF) or _ONLY_TUNES_TLS.search(key):
        return False
    switches = (each for _, other, each in given if re.fullmatch(rf"{found[0]}(?:-enabled?)?", other))
    return not any(each is not None and each.lower() in OFF for each in switches)


def own_auth(wiring: Wiring, exposure: Exposure) -> str:
    """What shows that the app turns away callers without credentials, if anything does."""
    if exposure.tls == "":
        return ""
    app, socket = exposure.app, exposure.socket
    if app and app.app and socket and (socket.auth or socket.row.auth or socket.row.auth_option):
        return f"{app.app.name} authenticates its callers" if socket.auth else ""
    if exposure.delegated_auth and may_review(wiring, exposure.pod):
        return exposure.delegated_auth
    return ""


def unproven_auth(exposure: Exposure) -> str:
    """What suggests that the app asks for credentials, and does not show it."""
    if exposure.socket and exposure.socket.is_in_doubt:
        return "only some versions ask for credentials, and the image's tag does not say which this is"
    is_settled = exposure.tls == "" or (exposure.socket and exposure.socket.row.auth_option)
    scrapes = [each for each in exposure.callers.scrapes if not each.implied]
    if is_settled or not scrapes or not all(_sends_credentials(each.endpoint) for each in scrapes):
        return ""
    return f"{scrapes[0].monitor.document} sends credentials, but nothing shows that the app checks them"


def _sends_credentials(endpoint: Map) -> bool:
    is_secure = string(endpoint, "scheme").lower() == "https"
    return bool((is_secure and has_credentials(endpoint)) or endpoint.get("basicAuth"))


def delegated_auth(app: Container | None, port: int) -> str:
    """What shows that the app asks the API server about its callers, as controller-runtime's filter does."""
    if app is None:
        return ""
    said = tls_by_options(app, port)
    if socket := app.socket_on(port):
        return (said or "its options say so") if socket.auth and said != "" else ""
    if said is None:
        return _scaffolded(app, port)
    keys = {*app.flags, *(bind.option.key for bind in _binds(app, port))}
    return said if keys & {*PLAIN_SWITCHES, "diagnostics-address", "secure-port"} else ""


def _binds(app: Container, port: int) -> list[Bind]:
    return [bind for bind in app.binds if bind.port == port]


def _scaffolded(app: Container | None, port: int) -> str:
    if app is None or port != _SCAFFOLDED_PORT:
        return ""
    for bind in _binds(app, port):
        if switch := IMPLIED_SWITCHES.get(bind.option.key):
            return f"{bind} without --{switch}={PLAIN_SWITCHES[switch]}"
    return ""


def may_review(wiring: Wiring, pod: Pod) -> bool:
    """A switch for HTTPS often turns on nothing more. With no right to ask the API server, it cannot."""
    is_bound_here = wiring.access.grants_of(pod.subject)
    return not is_bound_here or False not in wiring.reviews_allowed(pod).values()
