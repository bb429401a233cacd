"""Finding the ports that the entries mean."""

from collections.abc import Collection, Iterator

from render.errors import RenderError, suggest
from render.fields import string
from render.kube.options import normalise
from render.protect.plan import CannotProtect, Entry, Port, Refusal
from render.protect.settings import EVERYTHING, Protect, option
from render.wiring import Pod, Wiring
from render.wiring.binds import split_address
from render.wiring.callers import callers
from render.wiring.containers import Container

_SHORT_KINDS = {
    "deploy": "deployment",
    "ds": "daemonset",
    "sts": "statefulset",
    "rs": "replicaset",
    "cj": "cronjob",
    "po": "pod",
}


def find_ports(
    wiring: Wiring, entries: list[Entry], left_out: Collection[tuple[Pod, int | None]] = ()
) -> tuple[list[Port], list[Refusal]]:
    """A provider's entry yields to the user's for the same port, and `*` yields to both."""
    finder = _Finder(wiring, entries, left_out)
    named = [entry for entry in entries if entry.settings.name != EVERYTHING]
    own = [entry for entry in named if not entry.is_default]
    replaced = {entry.settings.name for entry in own if entry.settings.port is None}
    for entry in own:
        finder.add_named(entry)
    users = len(finder.ports)
    for entry in named:
        if entry.is_default and entry.settings.name not in replaced:
            finder.add_named(entry)
    ports = finder.ports[users:] + finder.ports[:users]  # A provider's proxies keep their names and ports.
    finder.add_the_rest()
    return ports + finder.ports[len(ports) :], finder.refusals


class _Finder:
    def __init__(self, wiring: Wiring, entries: list[Entry], left_out: Collection[tuple[Pod, int | None]]) -> None:
        self._wiring, self._left_out = wiring, left_out
        self._wildcards = [entry.settings for entry in entries if entry.settings.name == EVERYTHING]
        self._taken: set[tuple[Pod, int]] = set()
        self._refused: set[Pod] = set()
        self.ports: list[Port] = []
        self.refusals: list[Refusal] = []

    def add_named(self, entry: Entry) -> None:
        if entry.is_optional and entry.settings.name not in self._wiring.pods_by_name:
            return
        try:
            pods = _find_pods(self._wiring, entry.settings)
        except RenderError as error:
            self.refusals.append(Refusal(error.located(entry.where()), entry.settings))
            return
        for pod in pods:
            if (pod, None) in self._left_out:
                continue
            wildcard = self._wildcard_for(pod)
            settings = entry.settings.over(wildcard) if wildcard else entry.settings
            try:
                wanted = self._wanted(pod) if wildcard and not _says_which_port(settings) else []
                for number in wanted or [_find_number(self._wiring, pod, settings)]:
                    self._add(_port(self._wiring, pod, number, settings, is_named=True), entry)
            except CannotProtect as error:
                self._refused.add(pod)
                self.refusals.append(Refusal(error, entry.settings, pod, remedy=error.remedy))

    def add_the_rest(self) -> None:
        for pod in self._wiring.own_pods:
            if pod not in self._refused and (settings := self._wildcard_for(pod)):
                for number in self._wanted(pod):
                    if (pod, number) not in self._taken:
                        self.ports.append(_port(self._wiring, pod, number, settings, is_named=False))

    def _add(self, port: Port, entry: Entry) -> None:
        if (port.pod, port.number) in self._left_out:
            return
        claims = {(port.pod, number) for number in port.plain}
        if claims.isdisjoint(self._taken):
            self._taken |= claims
            self.ports.append(port)
        elif not entry.is_default:
            cause = f"port {port.number} of {port.pod} is protected twice"
            raise RenderError(cause, "keep one of the entries", entry.where())

    def _wildcard_for(self, pod: Pod) -> Protect | None:
        """The settings of every `*` that covers a pod. Later ones win."""
        merged = None
        for each in self._wildcards:
            if _fits(pod, each):
                merged = each.over(merged) if merged else each
        return merged

    def _wanted(self, pod: Pod) -> list[int]:
        """What `*` means: the open ports, and those that have a proxy which can be brought up to date."""
        return [
            each.port
            for each in self._wiring.metrics_of(pod)
            if each.state == "open" or each.is_open_but_for_existing or (each.proxy and not pod.is_static)
            if not (each.is_waived or (pod, each.port) in self._left_out or (pod, None) in self._left_out)
        ]


def _says_which_port(settings: Protect) -> bool:
    return settings.port is not None or bool(settings.bind_arg)


def _fits(pod: Pod, entry: Protect) -> bool:
    kind = entry.workload.rpartition("/")[0].lower().partition(".")[0]
    kind = _SHORT_KINDS.get(kind, kind.removesuffix("s"))
    return kind in ("", pod.kind.lower()) and (not entry.namespace or pod.namespace in ("", entry.namespace))


def _find_pods(wiring: Wiring, entry: Protect) -> list[Pod]:
    """The workloads of this name: one, or one in each of several namespaces."""
    by_name, name = wiring.pods_by_name, entry.name
    pods = [pod for pod in by_name.get(name, ()) if _fits(pod, entry) and pod.document not in wiring.existing]
    pods = [pod for pod in pods if pod.namespace == wiring.namespace] or pods
    if not pods:
        fix = f"did you mean {by_name[name][0]}?" if name in by_name else suggest(name, by_name)
        if name in by_name and by_name[name][0].document in wiring.existing:
            fix = "what is in `existing` is never changed; put the workload in the input"
        raise RenderError(f"cannot protect {entry.workload}: there is no such workload", fix)
    if len(kinds := sorted({pod.kind for pod in pods})) > 1:
        fix = "write " + " or ".join(f"{kind}/{name}" for kind in kinds)
        raise RenderError(f"{name} names more than one workload", fix)
    return pods


def _port(wiring: Wiring, pod: Pod, number: int, settings: Protect, is_named: bool) -> Port:
    moved_to = _port_in_bind_arg(settings)
    adopted = pod.proxy_for(number) or (pod.proxy_for(moved_to) if moved_to else None) or pod.proxy_on(number)
    if adopted and adopted.upstream:
        number = adopted.upstream.port
    plain = frozenset({number, *_ports_left_by_bind_arg(pod, settings)})
    app = _find_app(pod, plain, settings)
    exposure = wiring.exposure(pod, number)
    found = exposure.callers if len(plain) == 1 else callers(wiring, pod, plain)
    return Port(settings, is_named, exposure, pod, number, plain, app, adopted, found)


def _port_in_bind_arg(settings: Protect) -> int | None:
    addresses = (split_address(each.value or "") for each in settings.bind_args)
    return next((address.port for address in addresses if address), None)


def _ports_left_by_bind_arg(pod: Pod, settings: Protect) -> Iterator[int]:
    replaced = {normalise(each.name) for each in settings.bind_args}
    for listener in pod.listeners:
        given_by = listener.bind.port_option if listener.bind else None
        if given_by and given_by.key in replaced and not listener.container.is_proxy:
            yield listener.port


def _find_number(wiring: Wiring, pod: Pod, entry: Protect) -> int:
    if isinstance(entry.port, int):
        return entry.port
    if entry.port is not None:
        return _number_of(wiring, pod, entry.port)
    found = [each.port for each in wiring.metrics_of(pod)]
    if len(found) > 1 and entry.container:
        found = [port for port in found if (app := pod.server_of(port)) and app.name == entry.container] or found
    if len(found) == 1:
        return found[0]
    given = _port_in_bind_arg(entry)
    if given and (not found or given in found):
        return given
    if found:
        fix = f"name one: `port: {found[0]}` (--protect {entry.workload}:{found[0]})"
        raise CannotProtect(pod, f"it has several metrics ports ({', '.join(map(str, found))})", fix, port=found[0])
    if any(bind.role.metrics and bind.port == 0 for app in pod.apps for bind in app.binds):
        fix = "turn them on with " + option("bindArg", "--FLAG=127.0.0.1:8080")
        raise CannotProtect(pod, "its metrics are turned off", fix)
    listening = sorted({each.port for each in pod.listeners})
    cause = "no metrics port is evident" + (f"; it listens on {', '.join(map(str, listening))}" if listening else "")
    example = listening[0] if listening else "PORT"
    raise CannotProtect(pod, cause, f"name one: `port: {example}` (--protect {entry.workload}:{example})")


def _number_of(wiring: Wiring, pod: Pod, name: str) -> int:
    """A port may be named by its container or by a Service."""
    named = {string(route.entry, "name"): route.meant_port for route in wiring.routes[pod] if route.protocol == "TCP"}
    named |= {each.name: each.port for each in pod.listeners if each.protocol == "TCP"}
    if number := named.get(name):
        return number
    raise CannotProtect(pod, f"it has no port named `{name}`", f"give the number; or {suggest(name, named)}")


def _find_app(pod: Pod, ports: frozenset[int], entry: Protect) -> Container | None:
    if entry.container:
        if named := next((app for app in pod.apps if app.name == entry.container), None):
            return named
        fix = suggest(entry.container, (app.name for app in pod.apps))
        raise CannotProtect(pod, f"it has no container `{entry.container}`", fix)
    if server := next(filter(None, map(pod.server_of, sorted(ports))), None):
        return server
    replaced = {normalise(each.name) for each in entry.bind_args}
    having = [app for app in pod.apps if any(each.key in replaced for each in app.options)]
    return having[0] if len(having) == 1 else None
