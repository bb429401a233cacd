"""Choosing what the proxy demands of a caller.

Left to itself, the proxy asks whether the caller may `get` the URL, and every account may get `/version` or `/api/*`.
So it is either held to the paths that scrapers need, or made to ask about a resource whatever the path. The first
changes nothing for scrapers, but `--allow-paths` cannot stand beside the `--ignore-paths` that probes need.
"""

import re

from render import settings
from render.fields import Map, dig, maps, string, strings
from render.protect.plan import CannotProtect, Closing, Guard, Port
from render.protect.planning.scrapers import scrapes_of
from render.protect.settings import ResourceAttributes, option
from render.wiring import Scrape, Wiring, authorization, has_credentials
from render.wiring.containers import Container, as_pattern, url_path

METRICS_RESOURCE = ResourceAttributes(resource="nodes", subresource="metrics", name="kube-rbac-proxy:metrics")
"""Prometheus's usual role may get `nodes/metrics`, so it still passes. No node can have this name, so a role that
is limited to it reads no node's metrics."""


def choose(wiring: Wiring, port: Port, closing: Closing, listen_port: int) -> Guard:
    scrapes = scrapes_of(wiring, port, listen_port)
    if attributes := port.settings.resource_attributes:
        return Guard(attributes, writes_config=True)

    proxy = port.adopted
    asked = authorization.resource_asked_about(wiring, port.pod, proxy) if proxy else {}
    if proxy and (asked is None or "{{" in str(asked) or (asked and "resource" not in asked)):
        _require_no_new_scraper(port, proxy, scrapes)
        return Guard(is_known=False)

    paths = {"/metrics", port.path, *(string(each.endpoint, "path") for each in scrapes)} - {""}
    urls = tuple(sorted(map(url_path, paths)))
    if asked:
        keys = ResourceAttributes.__struct_encode_fields__
        attributes = settings.convert({key: string(asked, key) for key in keys}, ResourceAttributes)
        return Guard(attributes, urls if attributes == METRICS_RESOURCE else ())
    if proxy and not _is_ours_to_change(port, proxy):
        return Guard(urls=urls)

    allowed = _paths_to_allow(port, urls, scrapes)
    has_exemptions = any(change.open_path for change in closing.probes) or (proxy and proxy.flag("ignore-paths"))
    if allowed and not has_exemptions:
        return Guard(urls=urls, allow_paths=allowed)
    if proxy and proxy.flag("config-file"):
        cause = f"any account's token gets through {proxy.name}, and it has a config file of its own"
        raise CannotProtect(port.pod, cause, "add `resourceAttributes` to that file", *proxy.path)
    return Guard(METRICS_RESOURCE, urls, writes_config=True)


def _is_ours_to_change(port: Port, proxy: Container) -> bool:
    """Another's proxy may serve callers that the files do not show, so it is changed only if it is seen to leak."""
    if _is_of_our_making(proxy) or port.settings.allow_paths:
        return True
    path, socket = port.exposure.everyones_path, port.exposure.socket
    if path and socket and socket.row.shared and not port.is_named:
        cause = f"any account's token reads {path} through {proxy.name}, and the app's clients may depend on that"
        fix = f"name the port (--protect {port}), and the clients' paths: {option('allowPaths', '[PATH]')}"
        raise CannotProtect(port.pod, cause, fix, *proxy.path)
    return bool(path)


def _is_of_our_making(proxy: Container) -> bool:
    """Whether the container has the shape that every version of `protect` has written."""
    first_flags = " ".join(strings(proxy.data, "args")[:2])
    return (
        re.fullmatch(r"--secure-listen-address=:\d+ --upstream=http://\S+/", first_flags) is not None
        and proxy.data.get("terminationMessagePolicy") == "FallbackToLogsOnError"
        and dig(proxy.data, "securityContext", "readOnlyRootFilesystem") is True
    )


def _paths_to_allow(port: Port, urls: tuple[str, ...], scrapes: list[Scrape]) -> tuple[str, ...]:
    """Patterns for `--allow-paths`. Empty if the paths that are needed cannot be listed, or not safely."""
    needed = [*map(as_pattern, urls), *port.settings.allow_paths]
    for scrape in scrapes:
        needed += (string(rule, "replacement") or "$1" for rule in _path_rewrites(scrape.endpoint))
    for pattern in needed:
        starts_with_a_wildcard = re.match(r"/?[^/]*[*?\[]", pattern)
        if authorization.is_everyones(pattern) or starts_with_a_wildcard or re.search(r'[,"$]', pattern):
            return ()
    others = [
        *port.exposure.paths,
        *(port.adopted.values("allow-paths") if port.adopted else ()),
    ]
    return tuple(sorted({*needed, *(path for path in others if not authorization.is_everyones(path))}))


def _path_rewrites(endpoint: Map) -> list[Map]:
    return [rule for rule in maps(endpoint, "relabelings") if rule.get("targetLabel") == "__metrics_path__"]


def _require_no_new_scraper(port: Port, proxy: Container, scrapes: list[Scrape]) -> None:
    lacking = any(
        each in port.callers.scrapes or not has_credentials(each.endpoint, port.takes_certificates) for each in scrapes
    )
    if (lacking or (port.settings.monitor and not scrapes)) and port.settings.scraper != "prometheus":
        cause = f"a scraper must be granted what the config file of {proxy.name} asks, and the files do not show that"
        fix = "add its ConfigMap to the input, give `resourceAttributes`, or say `scraper: prometheus`"
        raise CannotProtect(port.pod, cause, fix, *proxy.path, scraper="prometheus")
