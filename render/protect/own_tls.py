"""Apps that serve HTTPS on the port themselves, which a proxy that forwards plain HTTP would break."""

from __future__ import annotations

from collections.abc import Iterator

from render.fields import string
from render.kube.options import normalise
from render.protect.move import Move
from render.wiring import has_credentials
from render.wiring.binds import IMPLIED_SWITCHES, PLAIN_SWITCHES, Bind, serves_tls
from render.wiring.pods import Container


def find_own_tls(move: Move, binds: list[Bind]) -> str:
    """What shows that the app serves HTTPS or asks for credentials on this port, if anything does."""
    flags = move.app.flags if move.app else {}
    if _forwards_tls(move):
        return ""
    for bind in binds:
        if (secure := serves_tls(bind, flags)) is not None:
            return " ".join(map(str, (bind, *(flags[key] for key in PLAIN_SWITCHES if key in flags)))) * secure
    if "web-config-file" in flags:
        move.note("--web.config.file may turn on TLS or passwords, which must be off behind the proxy")
    return "" if move.adopted else next(_hints(move, binds), "")


def _forwards_tls(move: Move) -> bool:
    return move.adopted is not None and move.adopted.flag("upstream").startswith("https")


def _hints(move: Move, binds: list[Bind]) -> Iterator[str]:
    for bind in binds:
        if bind.port == 8443 and (switch := IMPLIED_SWITCHES.get(bind.option.key)):
            yield f"{bind} without --{switch}={PLAIN_SWITCHES[switch]}"
    for listener in move.pod.on_port(move.port):
        if listener.name.startswith("https"):
            yield f"the port is named {listener.name}"
    for route in move.routes:
        if string(route.entry, "name").startswith("https") or route.entry.get("appProtocol") == "https":
            yield f"{route.service.document} calls it https"
    for scrape in move.scrapes:
        endpoint = scrape.endpoint
        if string(endpoint, "scheme").lower() == "https" or endpoint.get("basicAuth") or has_credentials(endpoint):
            yield f"{scrape.monitor.document} scrapes it so"
    for document, notes in move.annotated:
        if notes.get("prometheus.io/scheme") == "https":
            yield f"the annotations of {document} say https"
    for _, path, handler in move.handlers:
        if handler.get("scheme") == "HTTPS":
            yield f"its {path[0]} uses HTTPS"


def plain_switches(move: Move, app: Container, own_tls: str) -> list[tuple[str, str]]:
    """The flags that, besides the user's `bindArg`, make the app serve plain HTTP."""
    given = [normalise(name) for name, _ in move.entry.bind_args]
    if _forwards_tls(move) or not PLAIN_SWITCHES.keys().isdisjoint(given):
        return []
    implied = [IMPLIED_SWITCHES[key] for key in given if key in IMPLIED_SWITCHES]
    if own_tls:
        switches = [key for key in PLAIN_SWITCHES if key in app.flags] or implied
        if not switches:
            move.note(
                f"the proxy forwards plain HTTP, and the app served HTTPS ({own_tls}); `bindArg` must turn that off"
            )
    else:
        switches = [key for key in implied if key == "insecure-diagnostics"]  # That flag is secure by default.
    return [(f"--{key}", PLAIN_SWITCHES[key]) for key in switches]
