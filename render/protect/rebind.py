"""Moving the app to loopback, without which a proxy protects nothing."""

from __future__ import annotations

import re

from render.errors import RenderError
from render.fields import maps, string
from render.kube import options
from render.protect.containers import set_option
from render.protect.move import Move
from render.protect.own_tls import find_own_tls, plain_switches
from render.protect.settings import option
from render.wiring.binds import Bind, role_of, scope_of, split_address
from render.wiring.pods import METRICS_NAME, Container, port_number

_LOOPBACK = "127.0.0.1"
_STAND_IN = "--FLAG"


def rebind(move: Move) -> None:
    # An earlier entry may have edited the container since this one was planned.
    app = move.app = next((each for each in move.pod.containers if move.app and each.data is move.app.data), None)
    binds = _binds(move, app) if app else []
    own_tls = find_own_tls(move, binds)
    if move.entry.bind_arg:
        _apply_bind_args(move, own_tls)
    elif own_tls:
        flag = binds[0].option.name if binds and binds[0].host_option is binds[0].port_option else _STAND_IN
        raise move.refuse(
            f"port {move.port} already serves its own HTTPS ({own_tls}), which a proxy would break",
            "leave it as it is; or, to move it to plain HTTP behind a proxy, "
            f"give {option('bindArg', f'{flag}={_LOOPBACK}:8080')}",
        )
    else:
        hosts = [bind.host for bind in binds if bind.host and scope_of(bind.host) == "loopback"]
        if hosts and not {"localhost", _LOOPBACK} & set(hosts):
            move.upstream_host = hosts[0]
        if not move.entry.keep_bind:
            if not app or not binds or not all(_can_move(move, app, bind) for bind in binds):
                raise _unknown_bind(move, binds)
            _rewrite(move, app, binds)
    _undeclare(move)
    move.pod.refresh(app.data if app else {})


def _binds(move: Move, app: Container) -> list[Bind]:
    """The options that open this port."""
    own = [each for each in move.pod.listeners if each.container is app]
    listeners = [each for each in own if each.port == move.port]
    binds = [bind for bind in app.binds if bind.port in move.plain_ports]
    binds += [each.bind for each in listeners if each.bind and each.bind.port is None]
    hosts = [bind for bind in app.binds if bind.port is None]
    named = {each.port for each in own if METRICS_NAME.search(each.name)}
    if not binds and named <= {move.port} and (named or not any(each.name for each in listeners)):
        binds = [bind for bind in hosts if bind.role.metrics]
    if not binds and move.adopted and not listeners:  # What an earlier run left of a host option and its only port.
        binds = [bind for bind in hosts if scope_of(bind.host) == "loopback"]
    return binds


def _can_move(move: Move, app: Container, bind: Bind) -> bool:
    """A host option that may also serve the app's other ports cannot be moved alone."""
    if bind.host_option is None:
        return False
    if scope_of(bind.host) == "loopback" or bind.host_option is bind.port_option or bind.role.purpose:
        return True
    pod = move.pod
    ports = {each.port for each in pod.listeners if each.container is app} | move.hinted_ports()
    has_own_host = {each.port for each in pod.listeners if each.container is not app}
    has_own_host |= {each.port for each in app.binds if each.port and each.host_option not in (None, bind.host_option)}
    return ports <= has_own_host | move.plain_ports


def _rewrite(move: Move, app: Container, binds: list[Bind]) -> None:
    moving = [bind for bind in binds if scope_of(bind.host) != "loopback"]
    for bind in sorted(moving, key=lambda bind: bind.option.span or (0, 0), reverse=True):
        # A flag that is given once for each address family keeps one loopback address of each.
        twice = sum(other.option.key == bind.option.key for other in binds) > 1
        host = "[::1]" if twice and ":" in (bind.host or "") else _LOOPBACK
        value = f"{host}:{bind.port}" if bind.host_option is bind.port_option else _LOOPBACK
        move.edit(f"{app.name}: {bind.option} -> {value}")
        options.rewrite(app.data, bind.option, value)


def _unknown_bind(move: Move, binds: list[Bind]) -> RenderError:
    """The example names a real option where the files show one. A guess could stop the app from starting."""
    port, app = move.port, move.app
    cause, example = f"no recognised flag or variable binds port {port}", f"{_STAND_IN}={_LOOPBACK}:{port}"
    unset = [each.name for each in app.options if each.value is None] if app else []
    if variable := next((name for name in unset if (role := role_of(options.normalise(name))) and role.metrics), None):
        cause = f"the files do not show the value of {variable}, which may bind port {port}"
        example = f"{variable}={_LOOPBACK}"
    elif binds and binds[0].host_option is None:
        cause, example = f"{binds[0]} sets the port but not the address", f"{_STAND_IN}={_LOOPBACK}"
    elif binds:
        cause = f"{binds[0].option} may be the address of the app's other ports too"
        example = f"{binds[0].option.name}={_LOOPBACK}"
    return move.refuse(
        f"{cause}, and a proxy beside an open port protects nothing",
        f"name the app's own option for it, as in {option('bindArg', example)};"
        f" or, if the port is on loopback already, say {option('keepBind')}",
        *(app.path if app else ()),
    )


def _apply_bind_args(move: Move, own_tls: str) -> None:
    if not (app := move.app):
        names = ", ".join(each.name for each in move.pod.apps)
        cause = f"cannot tell which container ({names}) serves port {move.port}"
        raise move.refuse(cause, f"say which: {option('container', 'NAME')}")
    given = move.entry.bind_args
    for name, value in given:
        _read_bind_arg(move, name, value or "")
    for name, value in (*given, *plain_switches(move, app, own_tls)):
        if set_option(app.data, name, value):
            move.edit(f"{app.name}: set {name}" + ("" if value is None else f"={value}"))
    move.pod.refresh(app.data)
    for listener in move.pod.listeners:
        if listener.container.is_proxy or listener.protocol != "TCP":
            continue
        if listener.bind and listener.port in (move.port, *move.plain_ports) and listener.scope in ("any", "address"):
            fix = f"give {option('bindArg', f'{listener.bind.option.name}={_LOOPBACK}:{move.port}')}, or none at all"
            raise move.refuse(f"{listener.bind} would still leave port {listener.port} open", fix)
        if listener.port == move.port and move.port not in move.plain_ports and listener.declared:
            raise move.refuse(f"`bindArg` moves the app to port {move.port}, which is in use", "choose a free port")


def _read_bind_arg(move: Move, name: str, value: str) -> None:
    """Learn from one of the user's options where the app will listen."""
    if name == _STAND_IN:
        raise move.refuse(f"{_STAND_IN} stands for a flag of the app's own", "look it up in the app's --help")
    role, host = role_of(options.normalise(name)), None
    if address := split_address(value):
        host, move.port = address
    elif role and re.fullmatch("[0-9]{1,5}", value):
        move.port = int(value)
    elif role and re.fullmatch(r"[0-9.:\[\]]+", value):
        host = value.strip("[]")
    if scope_of(host) in ("any", "address"):
        raise move.refuse(
            f"`bindArg` {name}={value} is not on loopback, so the port would stay open", f"use {_LOOPBACK}"
        )
    if host and host != "localhost" and scope_of(host) == "loopback":
        move.upstream_host = host


def _undeclare(move: Move) -> None:
    """Take the plain port out of `ports`: nothing outside the pod can reach it, and discovery would try."""
    for container in move.pod.apps:
        tcp = (each for each in maps(container.data, "ports") if each.get("protocol") in (None, "TCP"))
        if plain := [each for each in tcp if port_number(each.get("containerPort")) in move.plain_ports]:
            move.edit(f"{container.name}: no longer declares port {plain[0]['containerPort']}")
            move.declared = move.declared or max(plain, key=lambda each: _claim(move, string(each, "name")))
            container.data["ports"] = [each for each in container.data["ports"] if each not in plain]
            if not container.data["ports"]:
                del container.data["ports"]


def _claim(move: Move, name: str) -> tuple[bool, ...]:
    """Of several names for one port, the proxy takes the one by which it is most likely known."""
    return name == move.entry.port, bool(METRICS_NAME.search(name)), bool(name)
