"""Holding the user's `bindArg` to what it must do: leave the app on loopback, in plain HTTP."""

import re

from render.fields import clone
from render.kube import options
from render.kube.options import Setting, normalise
from render.protect.plan import CannotProtect, Port
from render.protect.planning.loopback import LOOPBACK, STAND_IN, Move, in_a_script
from render.protect.settings import option
from render.wiring.binds import IMPLIED_SWITCHES, PLAIN_SWITCHES, Address, role_of, scope_of, split_address
from render.wiring.containers import Container, listeners_of


def given_move(port: Port, own_tls: str) -> Move:
    if not (app := port.app):
        names = ", ".join(each.name for each in port.pod.apps)
        cause = f"cannot tell which container ({names}) serves port {port.number}"
        raise CannotProtect(port.pod, cause, f"say which: {option('container', 'NAME')}")
    upstream = Address(LOOPBACK, port.number)
    for setting in port.settings.bind_args:
        upstream = _after(port, setting, upstream)
    switches, notes = _plain_switches(port, app, own_tls)
    settings = (*port.settings.bind_args, *switches)

    trial = clone(app.data)
    for setting in settings:
        if setting.is_flag and not options.named(trial, setting.name) and not options.takes_flags(trial):
            raise in_a_script(port, setting.name)
        options.apply(trial, setting)
    moved = port.pod.read(trial, app.path)
    _require_known(port, app, moved, upstream)
    _require_closed(port, moved, upstream)
    return Move(upstream, settings, notes)


def _after(port: Port, setting: Setting, upstream: Address) -> Address:
    """Where the app listens once it has one more of the user's options."""
    if setting.name == STAND_IN:
        raise CannotProtect(
            port.pod, f"{STAND_IN} stands for a flag of the app's own", "look it up in the app's --help"
        )
    role, value = role_of(normalise(setting.name)), re.sub(r"^https?://|/$", "", setting.value or "")
    host, number = None, upstream.port
    if address := split_address(value):
        host, number = address
    elif role and re.fullmatch("[0-9]{1,5}", value):
        number = int(value)
    elif (role and re.fullmatch(r"[0-9.:\[\]]+", value)) or value in ("0.0.0.0", "::", "[::]"):
        host = value.strip("[]")
    if scope_of(host) in ("any", "address"):
        cause = f"`bindArg` {setting} is not on loopback, so the port would stay open"
        raise CannotProtect(port.pod, cause, f"use {LOOPBACK}")
    is_other_loopback = host and host != "localhost" and scope_of(host) == "loopback"
    return Address(host if host and is_other_loopback else upstream.host, number)


def _require_known(port: Port, app: Container, moved: Container, upstream: Address) -> None:
    """For a known app, the table says which options exist."""
    before = app.socket_on(port.number)
    if not before or app.doubt:
        return
    after = moved.socket_on(upstream.port)
    is_moved = after is not None and scope_of(after.host) == "loopback"
    has = {normalise(each.name) for each in before.addable} | {each.key for each in app.options}
    lacked = {normalise(each.name) for each in before.row.binds} - has
    given = {normalise(each.name) for each in port.settings.bind_args}
    uses_another_spelling = before.addable and given <= {normalise(each.name) for each in app.options if each.value}
    if (is_moved or uses_another_spelling) and given.isdisjoint(lacked):
        return
    if before.addable:
        right = before.addable[0].setting(LOOPBACK, port.number)
        cause, fix = f"`bindArg` would leave port {port.number} open", f"drop it: this app is known to take {right}"
    else:
        cause = f"`bindArg` cannot work: {before.why_not}"
        fix = "drop it; or, if this version does have the option, describe it under `apps`"
    raise CannotProtect(port.pod, cause, fix, *app.path, bindArg=None)


def _require_closed(port: Port, moved: Container, upstream: Address) -> None:
    pod = port.pod
    others = [each for each in pod.listeners if each.container is not port.app and not each.container.is_proxy]
    own = listeners_of(moved, has_proxy=bool(pod.proxies))
    for listener in (each for each in (*own, *others) if each.protocol == "TCP"):
        is_ours = listener.port == upstream.port or listener.port in port.plain
        if is_ours and listener.bind and listener.scope in ("any", "address"):
            example = f"{listener.bind.option.name}={LOOPBACK}:{upstream.port}"
            fix = f"give {option('bindArg', example)}, or none at all"
            raise CannotProtect(pod, f"{listener.bind} would still leave port {listener.port} open", fix, bindArg=None)
        if listener.port == upstream.port and upstream.port not in port.plain and listener.declared:
            raise CannotProtect(
                pod, f"`bindArg` moves the app to port {upstream.port}, which is in use", "choose a free port"
            )
    values = [each.value or "" for each in port.settings.bind_args]
    names_loopback = any(re.search(r"127\.|localhost|::1|\$", value) for value in values)
    if not names_loopback and not any(each.port == upstream.port and each.scope == "loopback" for each in own):
        cause = f"`bindArg` names no loopback address, so port {upstream.port} would stay open"
        raise CannotProtect(pod, cause, f"give the app's option for its address, with {LOOPBACK}", bindArg=None)


def _plain_switches(port: Port, app: Container, own_tls: str) -> tuple[list[Setting], tuple[str, ...]]:
    """The flags that, besides the user's, make the app serve plain HTTP; and notes on what is in doubt."""
    given = [normalise(each.name) for each in port.settings.bind_args]
    if port.forwards_tls or any(key in PLAIN_SWITCHES for key in given):
        return [], ()
    implied = [IMPLIED_SWITCHES[key] for key in given if key in IMPLIED_SWITCHES]
    socket = app.socket_on(port.number)
    notes: tuple[str, ...] = ()
    if own_tls:
        known = [normalise(socket.row.auth_option)] if socket and socket.auth else []
        switches = [key for key in PLAIN_SWITCHES if key in app.flags or key in known]
        switches = switches or [key for key in implied if not socket or key == "insecure-diagnostics"]
        if not switches:
            notes = (
                f"the proxy forwards plain HTTP, and the app served HTTPS ({own_tls}); `bindArg` must turn that off",
            )
    elif not app.app and "metrics-secure" in implied and _was_off(app):
        switches = ["metrics-secure"]
        if "metrics-secure" not in app.flags:
            notes = (
                "it looks like Kubebuilder's scaffold, so it got --metrics-secure=false; check that it has that flag",
            )
    else:
        switches = [key for key in implied if key == "insecure-diagnostics"]  # That flag is secure by default.
    return [Setting(f"--{key}", PLAIN_SWITCHES[key]) for key in switches], notes


def _was_off(app: Container) -> bool:
    """Kubebuilder's scaffold turns metrics off with `0`, and serves HTTPS once they are on."""
    return app.flag("metrics-bind-address") == "0"
