"""Where a known app serves its metrics, given its version and its options."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from render.image.reference import Image
from render.kube.options import POD_IP, Option
from render.wiring.apps import App, BindOption, MetricsPort, Version, version_of
from render.wiring.binds import Bind, Meaning, address_in

OFF = ("", "0", "false", "off", "none")
_NEWEST = ("latest", "main", "master")
_ROLE = Meaning("metrics", "address", metrics=True, certain=True)


class Socket(Struct, eq=False):
    row: MetricsPort
    port: int | None
    host: str | None
    """None where the files do not show the option's value."""
    bind: Bind | None
    """What its options say, if one of them gives the address."""
    in_use: list[tuple[BindOption, Option]]
    addable: list[BindOption]
    """The options that this version is known to have."""
    why_not: str
    """Why it cannot be moved, if neither list has an option."""
    is_on: bool
    is_certain: bool
    """False if it may not be there, unless something in the manifests points at it."""
    auth: bool
    tls: str
    """What makes it serve HTTPS, if anything does."""
    is_in_doubt: bool = False
    """Only some versions ask for credentials, and the image's tag does not say which this is."""


def sockets(app: App, image: Image, options: list[Option]) -> Iterator[Socket]:
    given, version = _Given(options), version_of(image.tag)
    found = [_socket(app, row, version, given) for row in app.metrics if row.holds_for(version) is not False]
    for socket in found:
        rivals = [each for each in found if each.is_on and each.port == socket.port]
        if image.tag in _NEWEST and any(not each.row.before for each in rivals):
            if socket.row.before:
                continue
        elif len({each.auth for each in rivals}) > 1:  # The version is not known, and decides who can read it.
            socket = replace(socket, auth=False, tls=f"some versions of {app.name} do", is_in_doubt=True)
        yield socket


class _Given:
    """A container's options by name. Flags differ in their dashes and their case from one chart to the next."""

    def __init__(self, options: list[Option]) -> None:
        self._by_name = {self._key(option.name): option for option in options}

    @staticmethod
    def _key(name: str) -> str:
        return "-" + name.lstrip("-").lower() if name.startswith("-") else name

    def get(self, name: str) -> Option | None:
        return self._by_name.get(self._key(name))

    def is_on(self, name: str) -> bool | None:
        """None if the option is not given."""
        option = self.get(name)
        return None if option is None or option.value is None else option.value.lower() not in OFF

    def holds(self, condition: str) -> bool:
        name, _, value = condition.partition("=")
        if value in ("", "true", "false"):
            return self.is_on(name) is (value != "false")
        option = self.get(name)
        return option is not None and option.value == value


def _socket(app: App, row: MetricsPort, version: Version | None, given: _Given) -> Socket:
    ignored = next(filter(given.holds, row.no_bind_when), "")
    usable = [] if ignored else [each for each in row.binds if each.holds_for(version) is not False]
    in_use = [(each, option) for each in usable if (option := given.get(each.name))]
    is_sure = row.holds_for(version) is True
    in_this_version = [each for each in usable if is_sure or _is_in_every_version(app, each)]
    addable = [each for each in in_this_version if each.holds_for(version) and not each.in_place]

    host_option = _winner([option for each, option in in_use if each.outranks] or [option for _, option in in_use])
    port_option = _winner([option for name in row.port_from if (option := given.get(name))])
    host: str | None = row.host
    port = row.port
    if port_option and (port_option.value or "").isdecimal():
        port = int(port_option.value or 0)
    if host_option and (address := address_in(host_option.value or "")):
        (host, port), port_option = address, host_option
    elif host_option and (host_option.value == "0" or (host_option.value == "" and row.empty_is_off)):
        port = 0
    elif host_option and host_option.value:
        host = None if "$" in host_option.value and host_option.value != POD_IP else host_option.value.strip("[]")

    is_on = port != 0 and not any(map(given.holds, row.off_when))
    if row.on_when and not any(map(given.holds, row.on_when)):
        is_on = False
    has_auth, has_tls = given.is_on(row.auth_option), given.is_on(row.tls_option)
    tls = str(given.get(row.tls_option)) if has_tls else ""
    if host_option and "https://" in (host_option.value or ""):
        tls = str(host_option)
    elif row.tls and has_tls is None:
        tls = f"{app.name} does so by default"
    return Socket(
        row=row,
        port=port,
        host=host,
        bind=Bind(_ROLE, host, port, host_option, port_option) if host_option and host_option.value and port else None,
        in_use=in_use,
        addable=addable,
        why_not=_why_not(app, row, version, ignored),
        is_on=is_on,
        is_certain=not row.optional and (is_sure or not row.before or bool(host_option or port_option)),
        auth=row.auth if has_auth is None else has_auth,
        tls=tls,
    )


def _is_in_every_version(app: App, option: BindOption) -> bool:
    return all(option in row.binds for row in app.metrics) and any(not row.since for row in app.metrics)


def _winner(options: list[Option]) -> Option | None:
    """A flag overrides a variable."""
    return max(options, key=lambda option: option.is_flag, default=None)


def _why_not(app: App, row: MetricsPort, version: Version | None, ignored: str) -> str:
    if ignored:
        return f"with {ignored}, {app.name} takes its address from that file"
    if not row.bind:
        return f"{app.name} has no option for the address ({row.no_bind or 'its row lists none'})"
    option = row.binds[0]
    if version is None:
        return f"only some versions of {app.name} have {option.name}, and the image's tag does not say which this is"
    if option.since and not option.holds_for(version):
        return f"{app.name} has {option.name} only from version {option.since}"
    return f"{option.name} cannot be added to the arguments of this {app.name}"
