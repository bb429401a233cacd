"""Refusing to protect a port on which something depends that cannot follow it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from render.fields import everything, mapping, maps, string
from render.kube.document import Document
from render.kube.references import RULES
from render.kube.selectors import may_share_namespace
from render.protect.plan import CannotProtect, Closing, Port
from render.wiring import Pod, Route, Scrape, Service, Wiring, mounted
from render.wiring.links import named_port

_ADDRESS = re.compile(r"(?<![\w.-])([a-z][a-z0-9-]{0,62})(?:\.([a-z0-9-]{1,63})(?:\.svc[a-z.]{0,60})?)?:([0-9]{2,5})\b")
_HEALTH_CHECK_PORT = re.compile(r"(?i)health-?(?:check|probe)[-_]port$")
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
        self._wiring = wiring
        self._protected = {(port.pod, number) for port in ports for number in port.plain}
        self._calls = _calls(wiring)
        self._other_scrapes = _other_scrapes(wiring)
        self._scrapes_of: dict[int, list[Scrape]] = defaultdict(list)
        for scrape in (scrape for scrapes in wiring.scrapes.values() for scrape in scrapes):
            self._scrapes_of[id(scrape.endpoint)].append(scrape)
        self._addressed = _addressed(wiring) if any(port.callers.routes and not port.is_named for port in ports) else {}
        self._left_behind: dict[int, list[str]] = {}

    def require_none_in_files(self, port: Port, closing: Closing) -> None:
        """A ConfigMap moves every app that mounts it."""
        for setting, _ in closing.in_files:
            for pod in self._mounting[setting.config_map]:
                has_the_port = any(each.port == port.number for each in self._wiring.metrics_of(pod))
                if (has_the_port or pod.on_port(port.number)) and (pod, port.number) not in self._protected:
                    cause = f"{pod} mounts {setting.config_map} too, and would lose its port {port.number}"
                    raise CannotProtect(
                        port.pod, cause, f"protect that too: --protect {pod.kind}/{pod.name}:{port.number}"
                    )

    @cached_property
    def _mounting(self) -> dict[Document, list[Pod]]:
        found = defaultdict(list)
        for pod in self._wiring.pods:
            for app in pod.apps:
                for config_map, _, _ in mounted.config_maps_of(self._wiring, pod, app):
                    found[config_map].append(pod)
        return found

    def require_none(self, port: Port) -> None:
        self._require_no_health_check(port)
        routes, scrapes = port.callers.routes, port.callers.scrapes
        callers = [*(each.service.document for each in routes), *(each.monitor.document for each in scrapes)]
        for caller in (*callers, *(each.document for each in port.callers.annotated)):
            if caller in self._wiring.existing:
                cause = f"{caller} uses port {port.number}, and is in `existing`, so it cannot be made to follow"
                raise CannotProtect(port.pod, cause, "put it in the input")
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

    def _require_no_health_check(self, port: Port) -> None:
        """A load balancer calls from outside the node, so neither loopback nor a policy would let it through."""
        if port.adopted:
            return
        for service in self._wiring.services_of[port.pod]:
            ingresses = [call.caller for call in self._calls[service.document.name] if call.caller.kind == "Ingress"]
            checks = [
                (holder, value)
                for holder in (service.document, *ingresses)
                for key, value in holder.annotations.items()
                if _HEALTH_CHECK_PORT.search(key)
            ]
            checks += self._health_check_objects(service)
            known_as = {
                str(each)
                for route in port.callers.routes
                for each in (route.entry.get("name"), route.entry.get("port"))
            }
            for holder, value in checks:
                if str(value) in known_as or port.pod.resolve(value) in port.plain or str(value) == str(port.number):
                    cause = f"{holder} has a load balancer check port {port.number}, with no token"
                    raise CannotProtect(port.pod, cause, "aim that health check at another port")

    def _health_check_objects(self, service: Service) -> Iterator[tuple[Document, Any]]:
        """GKE keeps a Service's health check in an object of its own."""
        for kind in ("BackendConfig", "HealthCheckPolicy"):
            for each in self._wiring.by_kind[kind]:
                is_named = f'"{each.name}"' in str(service.document.annotations)
                if is_named or string(each.data, "spec", "targetRef", "name") == service.document.name:
                    yield from (
                        (each, holder[key]) for holder, key in everything(each.data.get("spec")) if key == "port"
                    )

    def _require_all_to_follow(
        self, port: Port, shared: Document, part: object, reached: Iterator[tuple[Pod, int | None]]
    ) -> None:
        """One port of a Service, or one endpoint of a monitor, can switch to the proxy only for all that it reaches."""
        if id(part) not in self._left_behind:
            self._left_behind[id(part)] = [
                f"--protect {pod.kind}/{pod.name}:{number}"
                for pod, number in dict.fromkeys(reached)
                if number and not pod.proxy_on(number) and (pod, number) not in self._protected
                if pod.on_port(number) or any(each.port == number for each in self._wiring.metrics_of(pod))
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
