"""Finding the options that move an app to loopback, without which a proxy protects nothing."""

import re

from msgspec import Struct

from render.kube import config_files, options
from render.kube.options import POD_IP, Option, Setting, normalise
from render.protect.plan import CannotProtect, Port
from render.protect.settings import option
from render.wiring import Wiring, mounted
from render.wiring.apps import version_of
from render.wiring.binds import Address, Bind, role_of, scope_of, with_host
from render.wiring.callers import hinted_ports
from render.wiring.containers import METRICS_NAME, Container
from render.wiring.mounted import FileSetting
from render.wiring.sockets import Socket

LOOPBACK = "127.0.0.1"
STAND_IN = "--FLAG"


class Move(Struct, frozen=True):
    upstream: Address
    settings: tuple[Setting, ...] = ()
    notes: tuple[str, ...] = ()
    in_files: tuple[tuple[FileSetting, str], ...] = ()


def find_move(wiring: Wiring, port: Port) -> Move:
    """From the table of known apps, or else from the names of the app's options."""
    app, here = port.app, Address(LOOPBACK, port.number)
    binds = binds_of(port)
    socket = app.socket_on(port.number) if app else None
    if app and any(each.host for each in port.exposure.file_binds):
        return _in_files(wiring, port, app)
    if port.exposure.scope == "loopback" and (socket or port.adopted) and not binds:
        return Move(here)
    if socket:
        uses_another_spelling = socket.addable and not socket.in_use and any(bind.host_option for bind in binds)
        if not uses_another_spelling:
            return _known_move(port, socket, binds)
    if not app or not binds or not all(_can_move(wiring, port, app, bind) for bind in binds):
        raise _unknown_bind(port, binds)
    return _rewriting(port, app, binds)


def _in_files(wiring: Wiring, port: Port, app: Container) -> Move:
    binds = [each.bind for each in port.exposure.file_binds]
    if _hidden_variable(app) or not all(_can_move(wiring, port, app, bind) for bind in binds):
        raise _unknown_bind(port, binds)
    changes = []
    for bind, setting in port.exposure.file_binds:
        if not setting or scope_of(bind.host) == "loopback":
            continue
        config_map = setting.config_map
        if config_map in wiring.existing or config_map.data.get("immutable") is True:
            why = "is in `existing`" if config_map in wiring.existing else "is immutable"
            raise CannotProtect(port.pod, f"{config_map}, which has {bind}, {why}", f"set that to {LOOPBACK} yourself")
        # A setting that is given once for each address family keeps one loopback address of each.
        twins = [each for each in binds if each.option.name == bind.option.name and ":" not in (each.host or "")]
        host = "::1" if twins and ":" in (bind.host or "") else LOOPBACK
        is_whole = bind.host_option is bind.port_option
        changes.append((setting, with_host(bind.option.value or "", host, port.number) if is_whole else host))
    changed = {setting.config_map for setting, _ in changes}
    for setting in mounted.settings_of(wiring, port.pod, app, "targets"):
        scrapes_itself = "targets" in setting.names and mounted.filled(setting, app) == f"{POD_IP}:{port.number}"
        if scrapes_itself and setting.config_map in changed:
            changes.append((setting, f"{LOOPBACK}:{port.number}"))
    _require_no_other_spelling(port, changes)
    by_options = [bind for bind in binds_of(port) if bind.host_option]
    if not all(_can_move(wiring, port, app, bind) for bind in by_options):
        raise _unknown_bind(port, by_options)
    return Move(upstream_of(port, binds), _rewriting(port, app, by_options).settings, in_files=tuple(changes))


def _require_no_other_spelling(port: Port, changes: list[tuple[FileSetting, str]]) -> None:
    """A file may open the port again in a line that we cannot read, as for a second address family."""
    for config_map, file in dict.fromkeys((setting.config_map, setting.file) for setting, _ in changes):
        own = {
            setting.value: text for setting, text in changes if (setting.config_map, setting.file) == (config_map, file)
        }
        text = config_files.replaced(config_map.data["data"][file], own)
        if found := re.search(rf"""(?m)^[^#\n]*?(?:0\.0\.0\.0|::\]?|[*\s"'=]):{port.number}\b""", text):
            line = text.count("\n", 0, found.start()) + 1
            cause = f"line {line} of {file} in {config_map} may open port {port.number} too"
            raise CannotProtect(port.pod, cause, f"set its addresses to {LOOPBACK} yourself")


def require_no_call_from_the_pod(wiring: Wiring, port: Port, move: Move) -> None:
    """The pod may call the port on its own address, where nothing would listen any more."""
    if port.exposure.scope == "loopback":
        return
    moved = {each.name for each in move.settings} | {str(setting) for setting, _ in move.in_files}
    for app in port.pod.apps:
        given = [(each.name, each.value or "") for each in app.options]
        given += [
            (str(each), mounted.filled(each, app))
            for each in mounted.settings_of(wiring, port.pod, app, str(port.number))
        ]
        for name, value in given:
            if name not in moved and re.search(rf"{re.escape(POD_IP)}\]?:{port.number}\b", value):
                cause = f"{name} names port {port.number} on the pod's own address"
                raise CannotProtect(port.pod, cause, f"aim that at {LOOPBACK}", *app.path)


def _hidden_variable(app: Container | None) -> str:
    """A variable that may bind the metrics, and whose value the files do not show."""
    unset = [each.name for each in app.options if each.value is None] if app else []
    return next((name for name in unset if (role := role_of(normalise(name))) and role.metrics), "")


def binds_of(port: Port) -> list[Bind]:
    """The app's options that open this port."""
    if not (app := port.app):
        return []
    own = [each for each in port.pod.listeners if each.container is app]
    listeners = [each for each in own if each.port == port.number]
    binds = [bind for bind in app.binds if bind.port in port.plain]
    binds += [each.bind for each in listeners if each.bind and each.bind.port is None]
    if binds:
        return binds
    hosts = [bind for bind in app.binds if bind.port is None]
    named_for_metrics = {each.port for each in own if METRICS_NAME.search(each.name)}
    is_the_metrics_port = named_for_metrics == {port.number}
    may_be_the_metrics_port = not named_for_metrics and not any(each.name for each in listeners)
    if is_the_metrics_port or may_be_the_metrics_port:
        binds = [bind for bind in hosts if bind.role.metrics]
    if not binds and port.adopted and not listeners:  # What an earlier run left of a host option and its only port.
        binds = [bind for bind in hosts if scope_of(bind.host) == "loopback" and not bind.role.is_for_another_job]
    return binds


def upstream_of(port: Port, binds: list[Bind]) -> Address:
    hosts = [bind.host for bind in binds if bind.host and scope_of(bind.host) == "loopback"]
    is_usual = not hosts or "localhost" in hosts or LOOPBACK in hosts
    return Address(LOOPBACK if is_usual else hosts[0], port.number)


def _known_move(port: Port, socket: Socket, binds: list[Bind]) -> Move:
    app, here = port.app, Address(LOOPBACK, port.number)
    assert app
    if socket.bind and len(options.named(app.data, socket.bind.option.name)) > 1:
        return _rewriting(port, app, binds)
    if scope_of(socket.host) == "loopback":
        return Move(upstream_of(port, binds))
    if socket.in_use:
        return Move(here, tuple(each.setting(*here)._replace(name=given.name) for each, given in socket.in_use))
    if socket.addable and app.doubt and port.settings.cmd is None:
        fix = f"if it does take that option, give {option('bindArg', socket.addable[0].setting(*here))}"
        if not options.words(app.data):
            fix += ", and the image's own CMD as `cmd`"
        raise CannotProtect(port.pod, f"{app.doubt}, so {socket.addable[0].name} is not added", fix, *app.path)
    for each in socket.addable:
        if options.takes_flags(app.data) or not each.setting(*here).is_flag:
            return Move(here, (each.setting(*here),))
    if socket.addable:
        raise in_a_script(port, socket.addable[0].name)
    fix = f"if this version has one, describe it under `apps`; or accept an open port with {option('keepBind')}"
    raise CannotProtect(port.pod, socket.why_not, fix, *app.path)


def in_a_script(port: Port, flag: str) -> CannotProtect:
    cause = f"the container runs a shell script, which {flag} cannot be added to"
    return CannotProtect(port.pod, cause, "put the flag in the script, where it is then recognised and rewritten")


def _can_move(wiring: Wiring, port: Port, app: Container, bind: Bind) -> bool:
    """A host option that may also serve the app's other ports cannot be moved alone."""
    if bind.host_option is None:
        return False
    if scope_of(bind.host) == "loopback" or bind.host_option is bind.port_option or bind.role.purpose:
        return True
    listeners = port.pod.listeners
    in_use = {each.port for each in listeners if each.container is app} | hinted_ports(wiring, port.pod)
    of_other_containers = {each.port for each in listeners if each.container is not app}
    with_their_own_host = {each.port for each in app.binds if each.host_option not in (None, bind.host_option)}
    return all(each in port.plain or each in of_other_containers or each in with_their_own_host for each in in_use)


def _rewriting(port: Port, app: Container, binds: list[Bind]) -> Move:
    settings = []
    for bind in binds:
        if scope_of(bind.host) == "loopback":
            continue
        # A flag that is given once for each address family keeps one loopback address of each.
        is_repeated = sum(other.option.key == bind.option.key for other in binds) > 1
        host = "::1" if is_repeated and ":" in (bind.host or "") else LOOPBACK
        value = LOOPBACK
        if bind.port and bind.host_option is bind.port_option:
            value = with_host(bind.option.value or "", host, bind.port)
        settings.append(Setting(bind.option.name, value, _occurrence(app, bind.option)))
    return Move(upstream_of(port, binds), tuple(settings))


def _occurrence(app: Container, wanted: Option) -> int | None:
    alike = [each for each in app.options if each.is_flag and each.key == wanted.key]
    if not wanted.is_flag or len(alike) < 2:
        return None
    return next(number for number, each in enumerate(alike) if each is wanted)


def _unknown_bind(port: Port, binds: list[Bind]) -> CannotProtect:
    """The example names a real option where the files show one. A guess could stop the app from starting."""
    number, app = port.number, port.app
    cause, example = f"no recognised flag or variable binds port {number}", f"{STAND_IN}={LOOPBACK}:{number}"
    binds = binds or [each.bind for each in port.exposure.file_binds]
    if variable := _hidden_variable(app):
        cause = f"the files do not show the value of {variable}, which may bind port {number}"
        example = f"{variable}={LOOPBACK}"
    elif binds and binds[0].host_option is None:
        cause, example = f"{binds[0]} sets the port but not the address", f"{STAND_IN}={LOOPBACK}"
    elif binds:
        cause = f"{binds[0].option} may be the address of the app's other ports too"
        example = f"{STAND_IN if port.exposure.file_binds else binds[0].option.name}={LOOPBACK}"
    return CannotProtect(
        port.pod,
        cause,
        f"name the app's own option for it, as in {option('bindArg', example)};"
        f" or, if the port is on loopback already, say {option('keepBind')}",
        *(app.path if app else ()),
    )


def image_cmd(port: Port, settings: tuple[Setting, ...]) -> tuple[str, ...]:
    """`args` replaces the image's CMD, so a container that had none must be given that CMD too."""
    app = port.app
    if not app or options.words(app.data) or not any(each.is_flag for each in settings):
        return ()
    cmd = port.settings.cmd
    if cmd is None and app.app and app.image and not app.doubt:
        cmd = app.app.cmd_of(version_of(app.image.tag))
    if cmd is None:
        raise CannotProtect(
            port.pod,
            f"{app.name} has no `command` or `args`, and adding a flag would drop the image's own CMD",
            "look it up with `docker inspect` or `crane config`, and give it as `cmd: [WORD, ...]` (--cmd='WORD ...');"
            " for an image with none, `cmd: []` (--cmd='')",
            *app.path,
        )
    return tuple(cmd)
