"""What makes the Prometheus Operator drop a monitor. The API server accepts it, and only the operator's log tells."""

import re
from collections.abc import Iterator

from render.checks.base import Problem, error_if
from render.fields import FieldPath, Map, dig, mapping, maps, numbered, string
from render.kube.document import Document
from render.kube.placeholders import is_unknown
from render.kube.schema.custom import is_a_pattern
from render.kube.selectors import describe_selector, matches, may_share_namespace
from render.wiring import Monitor, Wiring
from render.wiring.policies import NAMESPACE_LABEL

Fault = tuple[FieldPath, str, str]

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31536000}
_DEFAULT_INTERVAL = "30s"
_LOGINS = ("authorization", "basicAuth", "oauth2", "bearerTokenFile", "bearerTokenSecret.name")
_FILES = ("bearerTokenFile", "tlsConfig.caFile", "tlsConfig.certFile", "tlsConfig.keyFile")
_GIVEN_TWICE = (("ca", "caFile"), ("cert", "certFile"), ("keySecret", "keyFile"))
# For an action of a relabeling, the keys that it must have, and those that it must leave at their defaults.
_ACTIONS = {
    "replace": ("targetLabel", ""),
    "hashmod": ("targetLabel modulus", ""),
    **dict.fromkeys(("lowercase", "uppercase"), ("targetLabel", "replacement")),
    **dict.fromkeys(("keepequal", "dropequal"), ("targetLabel", "regex modulus separator replacement")),
    **dict.fromkeys(("labeldrop", "labelkeep"), ("", "sourceLabels targetLabel modulus separator replacement")),
}
_DEFAULTS = {"regex": "(.*)", "separator": ";", "replacement": "$1"}


def dropped(wiring: Wiring, monitor: Monitor) -> Iterator[Problem]:
    servers = [each for kind in ("Prometheus", "PrometheusAgent") for each in wiring.by_kind[kind]]
    selecting = [each for each in servers if not _to_be_selected(wiring, each, monitor.document)]
    if servers and not selecting:
        message = f"{servers[0]} does not select it, nor does any other here"
        yield Problem(monitor.document, message, _to_be_selected(wiring, servers[0], monitor.document), (), "warning")
    for path, endpoint in monitor.endpoints:
        for where, wrong, fix in (*_logins(endpoint), *_relabelings(endpoint)):
            yield Problem(monitor.document, f"{wrong}, so the operator drops the monitor", fix, (*path, *where))
        yield from _timeout(monitor.document, path, endpoint, selecting)
    for server in selecting:
        for where, wrong, fix in _against(server, monitor):
            yield Problem(
                monitor.document, f"{wrong}, so {server} drops the monitor", fix, where, error_if(len(selecting) == 1)
            )


def _to_be_selected(wiring: Wiring, server: Document, monitor: Document) -> str:
    """What it would take, if anything. With no selector for namespaces, a server watches only its own."""
    prefix = "serviceMonitor" if monitor.kind == "ServiceMonitor" else "podMonitor"
    selector, places = (dig(server.data, "spec", prefix + field) for field in ("Selector", "NamespaceSelector"))
    home = wiring.namespace_of(monitor)
    if selector is None:
        return f"give the {server.kind} a `{prefix}Selector`; `{{}}` selects all"
    if not (is_unknown(str(selector)) or matches(mapping(selector), monitor.labels)):
        return f"label the monitor to match {describe_selector(mapping(selector))}"
    if places is None and not may_share_namespace(home, wiring.namespace_of(server)):
        return f"move the monitor to its namespace, or give it a `{prefix}NamespaceSelector`"
    namespace = wiring.find("Namespace", home)
    if namespace and not matches(mapping(places), {**namespace.labels, NAMESPACE_LABEL: home}):
        return f"label {namespace} to match {describe_selector(mapping(places))}"
    return ""


def _logins(endpoint: Map) -> Iterator[Fault]:
    given = [each.partition(".")[0] for each in _LOGINS if dig(endpoint, *each.split("."))]
    if len(given) > 1 and "bearerTokenFile" not in given:
        yield (given[1],), f"it has both `{given[0]}` and `{given[1]}`", "keep one of them"
    if string(endpoint, "authorization", "type").strip().lower() == "basic":
        yield ("authorization",), "the type of its `authorization` is Basic", "use `basicAuth`"
    elif endpoint.get("authorization") and not dig(endpoint, "authorization", "credentials"):
        yield ("authorization",), "its `authorization` has no `credentials`", "name a Secret and its key"
    tls = mapping(endpoint, "tlsConfig")
    for one, other in _GIVEN_TWICE:
        if tls.get(one) and tls.get(other):
            yield ("tlsConfig", other), f"it has both `{one}` and `{other}`", "keep one of them"
    if bool(tls.get("cert") or tls.get("certFile")) != bool(tls.get("keySecret") or tls.get("keyFile")):
        yield ("tlsConfig",), "it has only one of a client certificate and its key", "give both"


def _relabelings(endpoint: Map) -> Iterator[Fault]:
    for field in ("relabelings", "metricRelabelings"):
        for index, rule in numbered(endpoint, field):
            action, regex = (string(rule, "action") or "replace").lower(), string(rule, "regex")
            needed, unused = (each.split() for each in _ACTIONS.get(action, ("", "")))
            for key in (key for key in needed if not rule.get(key)):
                yield (field, index), f"a `{action}` rule has no `{key}`", "add it"
            for key in (key for key in unused if rule.get(key) and rule[key] != _DEFAULTS.get(key)):
                yield (field, index, key), f"a `{action}` rule has `{key}`", "remove it"
            if regex and not is_unknown(regex) and not is_a_pattern(f"^(?s:{regex})$"):
                yield (field, index, "regex"), f"the regex {regex!r} is not one that Go can read", "use RE2's syntax"


def _seconds(duration: str) -> float | None:
    parts = re.findall(r"([0-9]{1,12})(ms|[smhdwy])", duration)
    is_whole = parts and "".join(map("".join, parts)) == duration
    return sum(int(number) * _SECONDS[unit] for number, unit in parts) if is_whole else None


def _timeout(monitor: Document, path: FieldPath, endpoint: Map, servers: list[Document]) -> Iterator[Problem]:
    timeout, own = string(endpoint, "scrapeTimeout"), string(endpoint, "interval")
    interval = own or (string(servers[0].data, "spec", "scrapeInterval") if servers else "") or _DEFAULT_INTERVAL
    if (_seconds(timeout) or 0) > (_seconds(interval) or float("inf")):
        whose = "its" if own else "Prometheus's"
        message = (
            f"its scrapeTimeout, {timeout}, is above {whose} interval, {interval}, so the operator drops the monitor"
        )
        yield Problem(
            monitor, message, "lower it, or raise `interval`", (*path, "scrapeTimeout"), error_if(own or servers)
        )


def _against(server: Document, monitor: Monitor) -> Iterator[Fault]:
    wanted = string(monitor.document.data, "spec", "scrapeClass")
    if wanted and wanted not in (each.get("name") for each in maps(server.data, "spec", "scrapeClasses")):
        yield ("spec", "scrapeClass"), f"there is no scrape class `{wanted}`", "add it to `scrapeClasses`"
    if dig(server.data, "spec", "arbitraryFSAccessThroughSMs", "deny") is True:
        for path, endpoint in monitor.endpoints:
            for field in (each for each in _FILES if dig(endpoint, *each.split("."))):
                yield (
                    (*path, *field.split(".")),
                    f"`{field}` reads a file, which is denied",
                    "refer to a Secret instead",
                )
