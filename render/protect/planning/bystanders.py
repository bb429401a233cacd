"""Refusing to protect a port on which something depends that cannot follow it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from render.fields import mapping, maps, string
from render.kube.document import Document
from render.kube.references import RULES
from render.kube.selectors import may_share_namespace
from render.protect.plan import CannotProtect, Port
from render.wiring import Pod, Route, Scrape, Service, Wiring
from render.wiring.links import named_port

_ADDRESS = re.compile(r"(?<![\w.-])([a-z][a-z0-9-]{0,62})(?:\.([a-z0-9-]{1,63})(?:\.svc[a-z.]{0,60})?)?:([0-9]{2,5})\b")
_TO_TLS = ("passthrough", "reencrypt")
_CALLING_KINDS = sorted({kind for rule in RULES if rule.use == "calls" for kind in rule.kinds.split()})
# Monitors of other projects than the Prometheus Operator, and whether they select Services rather than pods.
_OTHER_MONITORS = {"PodMonitoring": False, "ClusterPodMonitoring": False, "VMPodScrape": False, "VMServiceScrape": True}


class _Call(NamedTuple):
    caller: Document
    namespace: str
    port: Any
    """A number or a name. None for any port."""


class _OtherScrape(NamedTuple):
    monitor: Document
    services: list[Service]
    ports: list[Any]


class Bystanders:
    def __init__(self, wiring: Wiring, ports: list[Port]) -> None:
        self._protected = {(port.pod, number) for port in ports for number in port.plain}
        self._calls = _calls(wiring)
        self._other_scrapes = _other_scrapes(wiring)
        self._scrapes_of: dict[int, list[Scrape]] = defaultdict(list)
        for scrape in (scrape for scrapes in wiring.scrapes.values() for scrape in scrapes):
            self._scrapes_of[id(scrape.endpoint)].append(scrape)
        self._addressed = _addressed(wiring) if any(port.callers.routes and not port.is_named for port in ports) else {}
        self._left_behind: dict[int, list[str]] = {}

    def require_none(self, port: Port) -> None:
        for route in port.callers.routes:
            self._require_no_caller(port, route)
            self._require_no_client(port, route)
            reached = ((pod, pod.resolve(route.target)) for pod in route.service.pods)
            listening = ((pod, number) for pod, number in reached if pod.on_port(number))
            self._require_all_to_follow(port, route.service.document, route.entry, listening)
        for scrape in port.callers.scrapes:
            reached = ((each.pod, each.port) for each in self._scrapes_of[id(scrape.endpoint)])
            self._require_all_to_follow(port, scrape.monitor.document, scrape.endpoint, reached)
        for monitor, services, ports in self._other_scrapes[port.pod]:
            by_service = any(
                each.entry.get("name") in ports for each in port.callers.routes if each.service in services
            )
            if by_service or any(port.pod.resolve(each) in port.plain for each in ports):
                cause = f"{monitor} scrapes port {port.number}, and is of a kind that cannot be made to follow"
                fix = "patch it to scrape the proxy over HTTPS with a token, or use a ServiceMonitor or PodMonitor"
                raise CannotProtect(port.pod, cause, fix)

    def _require_all_to_follow(
        self, port: Port, shared: Document, part: object, reached: Iterator[tuple[Pod, int | None]]
    ) -> None:
        """One port of a Service, or one endpoint of a monitor, can switch to the proxy only for all that it reaches."""
        if id(part) not in self._left_behind:
            self._left_behind[id(part)] = [
                f"--protect {pod.kind}/{pod.name}:{number}"
                for pod, number in dict.fromkeys(reached)
                if number and not pod.proxy_on(number) and (pod, number) not in self._protected
            ]
        if behind := self._left_behind[id(part)]:
            cause = f"{shared} also leads to ports that stay plain, and cannot serve both"
            fix = f"protect those too ({' '.join(behind)}), or give each its own {shared.kind}"
            raise CannotProtect(port.pod, cause, fix)

    def _require_no_client(self, port: Port, route: Route) -> None:
        """An address in an option or a config file may be a client's, or may be unused. Only the user can tell."""
        service = route.service
        for client, namespace in self._addressed.get((service.document.name, str(route.entry.get("port"))), ()):
            if (
                not port.is_named
                and client is not port.pod.document
                and may_share_namespace(namespace, service.namespace)
            ):
                cause = f"{client} has the address of port {port.number}, through {service.document}, and no token"
                fix = f"if it can do without, name the port: --protect {port}"
                raise CannotProtect(port.pod, cause, fix)

    def _require_no_caller(self, port: Port, route: Route) -> None:
        service = route.service
        for caller, namespace, called in self._calls[service.document.name]:
            known_as = [None, route.entry.get("port"), route.entry.get("name")]
            if caller.kind == "Route":  # OpenShift's names the pod's port.
                known_as.append(route.target)
            if called in known_as and may_share_namespace(service.namespace, namespace):
                cause = (
                    f"{caller} also uses port {port.number}, through {service.document}, and has no token for a proxy"
                )
                raise CannotProtect(port.pod, cause, "serve the metrics on a port of their own, and protect that")


def _calls(wiring: Wiring) -> dict[str, list[_Call]]:
    """By the name of the Service that is called."""
    calls = defaultdict(list)
    for reference in wiring.references(*_CALLING_KINDS):
        caller = reference.document
        can_reach_a_proxy = caller.kind == "Route" and string(caller.data, "spec", "tls", "termination") in _TO_TLS
        if reference.rule.use == "calls" and reference.kind == "Service" and not can_reach_a_proxy:
            calls[reference.name].append(_Call(caller, wiring.namespace_meant(reference), reference.port))
    for probe in wiring.by_kind["Probe"]:  # Its prober is an address, and not a reference.
        prober = mapping(probe.data, "spec", "prober")
        address = re.fullmatch(r"([\w-]+)(?:\.([\w-]+))?[\w.]*:([0-9]{1,5})", string(prober, "url"))
        if address and string(prober, "scheme").lower() != "https":
            name, namespace, number = address.groups()
            calls[name].append(_Call(probe, namespace or wiring.namespace_of(probe), int(number)))
    return calls


def _addressed(wiring: Wiring) -> dict[tuple[str, str], list[tuple[Document, str]]]:
    """For each `SERVICE[.NAMESPACE]:PORT` in an option or a ConfigMap, who has it, and the namespace that it means."""
    texts = [(pod.document, each.value or "") for pod in wiring.pods for app in pod.apps for each in app.options]
    texts += [(each, str(text)) for each in wiring.by_kind["ConfigMap"] for text in mapping(each.data, "data").values()]
    found = defaultdict(list)
    for document, text in texts:
        if ":" in text and "test" not in document.identity.hook:
            for name, namespace, number in _ADDRESS.findall(text):
                found[name, number].append((document, namespace or wiring.namespace_of(document)))
    return found


def _other_scrapes(wiring: Wiring) -> dict[Pod, list[_OtherScrape]]:
    found = defaultdict(list)
    for kind, selects_services in _OTHER_MONITORS.items():
        for monitor in wiring.by_kind[kind]:
            spec = mapping(monitor.data, "spec")
            selector = mapping(spec, "selector")
            namespace = "" if spec.get("namespaceSelector") else wiring.namespace_of(monitor)
            if selects_services:
                services = wiring.service_index.select(selector, namespace)
                pods = [pod for each in services for pod in each.pods]
            else:
                services, pods = [], wiring.select_pods(selector, namespace)
            endpoints = maps(spec, "endpoints") + maps(spec, "podMetricsEndpoints")
            ports = [named_port(each) for each in endpoints if string(each, "scheme").lower() != "https"]
            for pod in pods:
                found[pod].append(_OtherScrape(monitor, services, ports))
    return found
