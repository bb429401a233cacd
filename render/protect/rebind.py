"""Moving the app to loopback, without which a proxy protects nothing."""

from __future__ import annotations

import re

from render.errors import RenderError
from render.fields import maps, string
from render.protect.containers import set_option
from render.protect.move import Move
from render.protect.settings import option
from render.wiring import has_credentials, options
from render.wiring.binds import SECURE_SWITCHES, Bind, role_of, scope_of, split_address
from render.wiring.pods import METRICS_NAME, Container, port_number

_LOOPBACK = "127.0.0.1"


def rebind(move: Move) -> None:
    entry, app = move.entry, move.app
    binds = _binds(move)
    forwards_tls = move.adopted is not None and move.adopted.flag("upstream").startswith("https")
    secure = "" if forwards_tls else _serves_tls(move, binds)
    if entry.bind_arg:
        _apply_bind_args(move, secure, forwards_tls)
    elif secure:
        flag = binds[0].option.name if binds and binds[0].host_option is binds[0].port_option else "--FLAG"
        raise move.refuse(
            f"port {move.port} already serves its own HTTPS ({secure}), which a proxy would break",
            "leave it as it is; or, to move it to plain HTTP behind a proxy, "
            f"give {option('bindArg', f'{flag}={_LOOPBACK}:8080')}",
        )
    elif not entry.keep_bind:
        if not app or not binds or not all(_can_move(app, bind) for bind in binds):
            raise _unknown_bind(move, binds)
        _rewrite(move, app, binds)
    if loopback := next((bind.host for bind in binds if bind.host and scope_of(bind.host) == "loopback"), None):
        move.upstream_host = move.upstream_host if entry.bind_arg or loopback == "localhost" else loopback
    _undeclare(move)


def _binds(move: Move) -> list[Bind]:
    """The options that open this port."""
    if not (app := move.app):
        return []
    binds = [bind for bind in app.binds if bind.port in move.plain_ports]
    listeners = [each for each in move.pod.on_port(move.port) if each.container is app]
    binds += [each.bind for each in listeners if each.bind and each.bind.port is None]
    if not binds and all(not each.name or METRICS_NAME.search(each.name) for each in listeners):
        named = [each for each in move.pod.listeners if each.container is app and METRICS_NAME.search(each.name)]
        if all(each.port == move.port for each in named):
            binds = [bind for bind in app.binds if bind.port is None and bind.role.metrics]
    if not binds and move.adopted and not listeners:  # What an earlier run left of a host option and its only port.
        binds = [bind for bind in app.binds if bind.port is None and scope_of(bind.host) == "loopback"]
    return binds


def _can_move(app: Container, bind: Bind) -> bool:
    """A host option that may also serve the app's other ports cannot be moved alone."""
    if bind.host_option is None:
        return False
    if scope_of(bind.host) == "loopback" or bind.host_option is bind.port_option or bind.role.purpose:
        return True
    return not any(other is not bind and other.host_option in (None, bind.host_option) for other in app.binds)


def _rewrite(move: Move, app: Container, binds: list[Bind]) -> None:
    moving = [bind for bind in binds if scope_of(bind.host) != "loopback"]
    for bind in sorted(moving, key=lambda bind: bind.option.span or (0, 0), reverse=True):
        value = f"{_LOOPBACK}:{bind.port}" if bind.host_option is bind.port_option else _LOOPBACK
        move.edit(f"{app.name}: {bind.option} -> {value}")
        if len(move.run.moves[move.pod]) > 1:  # An earlier entry may have shifted the words of a script.
            set_option(app.data, bind.option.name, value)
        else:
            options.rewrite(app.data, bind.option, value)


def _unknown_bind(move: Move, binds: list[Bind]) -> RenderError:
    port, app = move.port, move.app
    example = f"--FLAG={_LOOPBACK}:{port}"
    cause = f"no recognised flag or variable binds port {port}"
    unset = [each for each in app.options if each.value is None] if app else []
    if binds and binds[0].host_option is None:
        cause = f"{binds[0]} sets the port but not the address"
        name = re.sub(
            "(?i)port$", lambda found: {"port": "host", "Port": "Host"}.get(found[0], "HOST"), binds[0].option.name
        )
        example = f"{name}={_LOOPBACK}" if name != binds[0].option.name else f"{name}={_LOOPBACK}:{port}"
    elif binds:
        cause = f"{binds[0].option} may be the address of the app's other ports too"
        example = f"{binds[0].option.name}={_LOOPBACK}"
    elif variable := next((each for each in unset if (role := role_of(each.key)) and role.metrics), None):
        cause = f"the files do not show the value of {variable.name}, which may bind port {port}"
        example = f"{variable.name}={_LOOPBACK}"
    return move.refuse(
        f"{cause}, and a proxy beside an open port protects nothing",
        f"name the app's own option for it, such as {option('bindArg', example)};"
        f" or, if the port is on loopback already, say {option('keepBind')}",
        *(app.path if app else ()),
    )


def _serves_tls(move: Move, binds: list[Bind]) -> str:
    """What shows that the app serves HTTPS or asks for credentials on this port, if anything does."""
    flags = move.app.flags if move.app else {}
    for bind in binds:
        if bind.port_option and "secure" in bind.port_option.key.split("-"):
            return str(bind.port_option)
        if switch := SECURE_SWITCHES.get(bind.option.key):
            if given := flags.get(options.normalise(switch.flag)):
                return "" if given.is_true == (switch.plain == "true") else str(given)
            if switch.secure_by_default or (bind.port == 8443 and not move.adopted):
                return f"{bind} without {switch.flag}={switch.plain}"
    if move.adopted:
        return ""
    evidence = [
        *(f"the port is named {each.name}" for each in move.pod.on_port(move.port) if each.name.startswith("https")),
        *(
            f"{route.service.document} calls it https"
            for route in move.routes
            if string(route.entry, "name").startswith("https") or route.entry.get("appProtocol") == "https"
        ),
        *(
            f"{scrape.monitor.document} scrapes it so"
            for scrape in move.scrapes
            if string(scrape.endpoint, "scheme").lower() == "https"
            or scrape.endpoint.get("basicAuth")
            or has_credentials(scrape.endpoint)
        ),
        *(f"its {path[0]} uses HTTPS" for _, path, handler in move.handlers if handler.get("scheme") == "HTTPS"),
    ]
    return evidence[0] if evidence else ""


def _apply_bind_args(move: Move, secure: str, forwards_tls: bool) -> None:
    if not (app := move.app):
        names = ", ".join(each.name for each in move.pod.containers if not each.is_proxy)
        raise move.refuse(
            f"cannot tell which container ({names}) serves port {move.port}",
            f"say which: {option('container', 'NAME')}",
        )
    pairs = move.entry.bind_args
    keys = {options.normalise(name) for name, _ in pairs}
    for name, value in move.entry.bind_args:
        role, address = role_of(key := options.normalise(name)), split_address(value or "")
        host = (
            address[0]
            if address
            else value
            if role and role.part == "address" and not (value or "").isdigit()
            else None
        )
        if scope_of(host) in ("any", "address") and (address or re.fullmatch(r"[0-9.:]+", host or "")):
            raise move.refuse(
                f"`bindArg` {name}={value} is not on loopback, so the port would stay open", f"use {_LOOPBACK}"
            )
        if address:
            move.port = address[1]
        elif role and role.part == "port" and re.fullmatch("[0-9]{1,5}", value or ""):
            move.port = int(value or 0)
        if host and host.strip("[]") == "::1":
            move.upstream_host = "::1"
        switch = SECURE_SWITCHES.get(key)
        if (
            switch
            and not forwards_tls
            and (secure or switch.secure_by_default)
            and options.normalise(switch.flag) not in keys
        ):
            pairs.append((switch.flag, switch.plain))
    for name, value in pairs:
        if set_option(app.data, name, value):
            move.edit(f"{app.name}: set {name}" + ("" if value is None else f"={value}"))
    move.pod.refresh()
    ours = move.plain_ports | {move.port}
    for listener in move.pod.listeners:
        if listener.container.is_proxy or listener.protocol != "TCP" or listener.port not in ours:
            continue
        if listener.bind and listener.scope in ("any", "address"):
            fix = f"give {option('bindArg', f'{listener.bind.option.name}={_LOOPBACK}:{move.port}')}, or none at all"
            raise move.refuse(f"{listener.bind} would still leave port {listener.port} open", fix)
        if listener.port not in move.plain_ports and listener.declared:
            raise move.refuse(f"`bindArg` moves the app to port {move.port}, which is in use", "choose a free port")


def _undeclare(move: Move) -> None:
    """Take the plain port out of `ports`: nothing outside the pod can reach it, and discovery would try."""
    for container in move.pod.containers:
        entries = maps(container.data, "ports") if not container.is_proxy else []
        plain = [
            each
            for each in entries
            if port_number(each.get("containerPort")) in move.plain_ports and each.get("protocol") in (None, "TCP")
        ]
        if plain:
            move.edit(f"{container.name}: no longer declares port {plain[0]['containerPort']}")
            move.declared = move.declared or plain[0]
            container.data["ports"] = [each for each in container.data["ports"] if each not in plain]
            if not container.data["ports"]:
                del container.data["ports"]
