"""Deciding a proxy's name, image and resources, and the name of its port."""

from decimal import Decimal

from render.fields import Map, clone, dig, mapping, maps, string
from render.image import reference
from render.image.bundle import PROXY_IMAGE, Bundle
from render.kube import quantity
from render.protect.plan import CannotProtect, Closing, Port, Sidecar
from render.protect.settings import option
from render.wiring import Pod
from render.wiring.containers import METRICS_NAME, port_number
from render.wiring.nodes import addresses_overlap
from render.wiring.proxy import RETIRED_IMAGE

_RESOURCES: Map = {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"memory": "128Mi"}}
_CPU_LIMIT = "500m"
_GUARANTEED: Map = {"cpu": "100m", "memory": "128Mi"}


def default_resources() -> Map:
    return dict(clone(_RESOURCES))


def require_adoptable(port: Port, closing: Closing) -> None:
    pod, proxy = port.pod, port.adopted
    if not proxy:
        return
    listener = next((each for each in pod.listeners if each.is_proxy and each.container is proxy), None)
    if listener is None or listener.scope == "loopback":
        cause = f"{proxy.name} has no --secure-listen-address that others can reach"
        raise CannotProtect(pod, cause, "give it one, or remove that container", *proxy.path)
    if port.is_named and port.settings.listen_port not in (None, listener.port):
        fix = "drop `listenPort` (--listen-port), or remove that container"
        raise CannotProtect(pod, f"{proxy.name} already listens on {listener.port}", fix, listenPort=None)
    for other in pod.on_port(listener.port):
        host = other.host
        if other.port in port.plain and closing.way == "loopback":
            if closing.upstream.port != other.port:
                continue
            host = closing.upstream.host
        if other.container is not proxy and other.bind and addresses_overlap(host, listener.host):
            fix = f"move the app with {option('bindArg', f'--FLAG=127.0.0.1:{closing.upstream.port}')}"
            raise CannotProtect(pod, f"{proxy.name} and the app both listen on port {listener.port}", fix, *proxy.path)


def describe(port: Port, number: int, bundle: Bundle, earlier: list[Sidecar], other_rules: list[Map]) -> Sidecar:
    """`earlier` are the proxies already planned for this pod. `other_rules` must not come to cover its port."""
    image = port.settings.image or _image(port, bundle)
    if not reference.parse(image) and "${" not in image:
        raise CannotProtect(
            port.pod, f"the proxy's image {image!r} is not an image reference", "correct `image` (--proxy-image)"
        )
    if proxy := port.adopted:
        name = next(each.name for each in port.pod.listeners if each.is_proxy and each.container is proxy)
        resources = mapping(proxy.data, "resources") if port.settings.resources is None else port.settings.resources
        return Sidecar(proxy.name, image, number, name, resources)
    taken = [each.get("name") for each in _containers(port.pod)] + [each.name for each in earlier]
    names = (PROXY_IMAGE, f"{PROXY_IMAGE}-{port.number}", f"{PROXY_IMAGE}-{port.number}-{number}")
    name = next((each for each in names if each not in taken), f"rbac-proxy-{number}")
    resources = _resources(port.pod) if port.settings.resources is None else port.settings.resources
    added = [each.resources for each in earlier if not any(each.name == proxy.name for proxy in port.pod.proxies)]
    _require_room(port.pod, [*added, resources])
    return Sidecar(name, image, number, _port_name(port, number, earlier, other_rules), resources)


def _containers(pod: Pod) -> list[Map]:
    return maps(pod.spec, "containers") + maps(pod.spec, "initContainers")


def _image(port: Port, bundle: Bundle) -> str:
    """The bundle's. If nobody chose that bundle, an existing proxy stays on its mirror, vendor or newer version."""
    if not port.adopted or not bundle.is_default:
        return bundle.image(PROXY_IMAGE)
    offered, current = bundle.image(PROXY_IMAGE), string(port.adopted.data, "image")
    ours, theirs = reference.parse(offered), reference.parse_loosely(current)
    if (
        not ours
        or not theirs
        or theirs.repository == RETIRED_IMAGE
        or "/" not in f"{theirs.registry}/{theirs.path}".strip("/")
    ):
        return offered
    is_older = reference.version_numbers(theirs.tag) < reference.version_numbers(ours.tag)
    return offered if ours.repository == theirs.repository and is_older and not theirs.digest else current


def declared_entry(port: Port) -> Map:
    """The app's entry under `ports`. Of several for one port, that by which it is most likely known."""
    entries = [
        each.declared
        for number in sorted(port.plain)
        for each in port.pod.on_port(number)
        if each.declared and not each.container.is_proxy
    ]

    def claim(entry: Map) -> tuple[bool, bool, bool]:
        name = string(entry, "name")
        return name == port.settings.port, bool(METRICS_NAME.search(name)), bool(name)

    return max(entries, key=claim, default={})


def _port_name(port: Port, number: int, earlier: list[Sidecar], other_rules: list[Map]) -> str:
    """The plain port's name passes to the proxy, so whatever names it follows, in these files or not."""
    entries = (entry for container in _containers(port.pod) for entry in maps(container, "ports"))
    taken = [
        each.get("name")
        for each in entries
        if port_number(each.get("containerPort")) not in port.plain or each.get("protocol") not in (None, "TCP")
    ]
    taken += [each.port_name for each in earlier]
    dangling = [route.target for route in port.callers.routes if route.port is None and isinstance(route.target, str)]
    admitted = [entry.get("port") for rule in other_rules for entry in maps(rule, "ports")]
    fresh = [each for each in ("https", f"https-{number}") if each not in admitted]
    wanted = (string(declared_entry(port), "name"), *dangling, *fresh, f"proxy-{number}")
    return next((each for each in wanted if each and each not in taken and "${" not in each), f"rbac-{number}")


def _resources(pod: Pod) -> Map:
    containers = _containers(pod)
    if all(map(_is_guaranteed, containers)):  # One container that is not would lower the whole pod's class.
        return {"requests": dict(_GUARANTEED), "limits": dict(_GUARANTEED)}
    resources = default_resources()
    if all(dig(each, "resources", "limits", "cpu") for each in containers):  # A quota may demand a limit.
        resources["limits"]["cpu"] = _CPU_LIMIT
    return resources


def _is_guaranteed(container: Map) -> bool:
    limits = [quantity.parse(dig(container, "resources", "limits", name)) for name in _GUARANTEED]
    return all(limits) and limits == [_requested(mapping(container, "resources"), name) for name in _GUARANTEED]


def _requested(resources: Map, name: str) -> Decimal:
    """A request that is left out equals the limit."""
    request = dig(resources, "requests", name)
    return quantity.parse(dig(resources, "limits", name) if request is None else request) or Decimal(0)


def _require_room(pod: Pod, added: list[Map]) -> None:
    """A pod may have a budget of its own, which its containers must fit in."""
    budget = mapping(pod.spec, "resources")
    if not budget:
        return
    for name in _GUARANTEED:
        requested = sum(
            _requested(each, name) for each in (*(mapping(c.data, "resources") for c in pod.containers), *added)
        )
        room, limit = _requested(budget, name), quantity.parse(dig(budget, "limits", name))
        own_limit = quantity.parse(dig(added[-1], "limits", name))
        if (room and requested > room) or (limit and own_limit and own_limit > limit):
            cause = f"the pod's own `resources` leave no {name} for the proxy"
            fix = "raise them with a patch, or let the proxy share them: `resources: {}` (--resources='{}')"
            raise CannotProtect(pod, cause, fix, "spec", "resources", resources={})
