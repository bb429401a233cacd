"""Choosing how a port is closed: by moving it to loopback where that can be done, and else by policy."""

from typing import Literal

from render.protect.plan import CannotProtect, Closing, Port
from render.protect.planning import bind_arg, loopback, policies, probes
from render.protect.planning.loopback import LOOPBACK, STAND_IN
from render.protect.settings import option
from render.wiring import Wiring
from render.wiring.own_security import signs_of_tls, tls_by_options


def choose(wiring: Wiring, port: Port) -> Closing:
    own_tls = _own_tls(wiring, port)
    if own_tls and not port.settings.bind_arg:
        raise _serves_tls(port, own_tls)
    if port.settings.keep_bind and port.exposure.scope != "loopback":
        return _staying(port, "kept")
    # A fault in the user's own `bindArg` is not one for a policy to paper over.
    given = bind_arg.given_move(port, own_tls) if port.settings.bind_arg else None
    try:
        move = given or loopback.find_move(wiring, port)
        if not given:
            loopback.require_no_call_from_the_pod(wiring, port, move)
        cmd = loopback.image_cmd(port, move.settings)
        changes = probes.follow_to_loopback(port, move.upstream)
        command = port.app.app.program if port.app and port.app.app and not port.app.doubt else None
        settings = tuple(each._replace(command=command) for each in move.settings)
        return Closing("loopback", move.upstream, settings, cmd, changes, move.notes + _notes(port), move.in_files)
    except CannotProtect as obstacle:
        if own_tls:
            raise
        return _by_policy(wiring, port, obstacle)


def _by_policy(wiring: Wiring, port: Port, obstacle: CannotProtect) -> Closing:
    is_closed = port.exposure.state == "policy"
    if port.adopted and is_closed and not port.is_named and not port.settings.network_policy:
        return _staying(port, "kept")
    why_not = policies.why_none_can_close(wiring, port)
    if port.settings.network_policy and not why_not:
        return _staying(port, "policy", obstacle.cause)
    obstacle.cause += f", so port {port.number} cannot move to loopback"
    if port.settings.network_policy:
        obstacle.cause += f"; and {why_not}"
    elif not why_not:
        obstacle.fix += f". If the cluster enforces NetworkPolicies, {option('networkPolicy')} closes it with one"
        obstacle.remedy = {"networkPolicy": True}
    raise obstacle


def _staying(port: Port, way: Literal["policy", "kept"], obstacle: str = "") -> Closing:
    upstream = loopback.upstream_of(port, loopback.binds_of(port))
    return Closing(way, upstream, probes=probes.stay_direct(port), notes=_notes(port), obstacle=obstacle)


def _own_tls(wiring: Wiring, port: Port) -> str:
    """What shows that the app serves HTTPS on this port, which a proxy that forwards plain HTTP would break."""
    if port.forwards_tls:
        return ""
    for number in sorted(port.plain):
        if (said := tls_by_options(port.app, number)) is not None:
            return said
    signs = (
        sign for number in sorted(port.plain) for sign in signs_of_tls(wiring, port.pod, port.app, number, port.callers)
    )
    return "" if port.adopted else next(signs, "")


def _serves_tls(port: Port, own_tls: str) -> CannotProtect:
    binds = [bind for bind in loopback.binds_of(port) if bind.host_option is bind.port_option]
    example = f"{binds[0].option.name if binds else STAND_IN}={LOOPBACK}:8080"
    return CannotProtect(
        port.pod,
        f"port {port.number} already serves its own HTTPS ({own_tls}), which a proxy would break",
        f"leave it as it is; or, to move it to plain HTTP behind a proxy, give {option('bindArg', example)}",
    )


def _notes(port: Port) -> tuple[str, ...]:
    app, notes = port.app, []
    socket = app.socket_on(port.number) if app else None
    if app and "web-config-file" in app.flags and not port.forwards_tls:
        notes.append("--web.config.file may turn on TLS or passwords, which must be off behind the proxy")
    if socket and socket.row.shared and not port.adopted:
        needs = "a token too, and their paths under `allowPaths`"
        notes.append(f"port {port.number} serves more than metrics, and its other clients now need {needs}")
    return tuple(notes)
