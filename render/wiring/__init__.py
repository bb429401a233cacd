"""The wiring model: which container listens where, and what points at it.

Injection, the checks and the matrix all read this one model. It is built in one pass, and every question
is answered from an index.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from render.document import Document
from render.fields import FieldPath, Map, dig, mapping, numbered, string, strings
from render.wiring.access import Access
from render.wiring.pods import Pod, known_namespace, protocol_of, templates
from render.wiring.selectors import LabelIndex, may_share_namespace

SERVING_CERT = "service.beta.openshift.io/serving-cert-secret-name"
SERVING_CERT_SPELLINGS = (SERVING_CERT, "service.alpha.openshift.io/serving-cert-secret-name")

# Controllers put these labels on pods, so a selector may name them though no template does.
_RUN_TIME_LABELS = frozenset(
    {
        "apps.kubernetes.io/pod-index",
        "batch.kubernetes.io/job-completion-index",
        "batch.kubernetes.io/job-name",
        "controller-revision-hash",
        "job-name",
        "pod-template-hash",
        "rollouts-pod-template-hash",
        "statefulset.kubernetes.io/pod-name",
    }
)


class Service(Struct, eq=False):
    document: Document
    namespace: str
    labels: Map
    selector: Map
    pods: list[Pod]

    @property
    def ports(self) -> list[tuple[int, Map]]:
        return numbered(self.document.data, "spec", "ports")


class Route(Struct, eq=False):
    """One port of a Service, leading to one pod."""

    service: Service
    index: int
    entry: Map
    pod: Pod

    @property
    def target(self) -> Any:
        return self.entry.get("targetPort") or self.entry.get("port")

    @property
    def protocol(self) -> str:
        return protocol_of(self.entry)

    @property
    def port(self) -> int | None:
        return self.pod.resolve(self.target, self.protocol)


class Monitor(Struct, eq=False):
    """A ServiceMonitor with the Services that it selects, or a PodMonitor with the pods."""

    document: Document
    namespaces: list[str]
    services: list[Service]
    pods: list[Pod]

    @property
    def endpoints(self) -> list[tuple[FieldPath, Map]]:
        field = "endpoints" if self.document.kind == "ServiceMonitor" else "podMetricsEndpoints"
        return [(("spec", field, index), entry) for index, entry in numbered(self.document.data, "spec", field)]


class Scrape(Struct, eq=False):
    """One endpoint of a monitor, leading to one pod."""

    monitor: Monitor
    path: FieldPath
    endpoint: Map
    pod: Pod
    route: Route | None

    @property
    def target(self) -> Any:
        if self.route:
            return self.route.target
        return self.endpoint.get("port") or self.endpoint.get("portNumber") or self.endpoint.get("targetPort")

    @property
    def port(self) -> int | None:
        return self.pod.resolve(self.target)


class Wiring:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = list(documents)
        self.by_kind: dict[str, list[Document]] = defaultdict(list)
        self._named: dict[tuple[str, str], dict[str, Document]] = defaultdict(dict)
        self.access = Access()
        for document in self.documents:
            self._register(document)

        self.pods = [
            Pod(document, template, path, partial(self._config_map, document))
            for document in self.documents
            for template, path in templates(document)
        ]
        self.pod_index = LabelIndex(self.pods)

        self.services: list[Service] = []
        self.service_index: LabelIndex[Service] = LabelIndex()
        self.routes: dict[Pod, list[Route]] = defaultdict(list)
        for document in self.by_kind["Service"]:
            if not document.group:
                self._connect_service(document)

        self.monitors: list[Monitor] = []
        self.scrapes: dict[Pod, list[Scrape]] = defaultdict(list)
        for document in self.by_kind["ServiceMonitor"] + self.by_kind["PodMonitor"]:
            self._connect_monitor(document)

        self.policies: dict[Pod, list[Document]] = defaultdict(list)
        for document in self.by_kind["NetworkPolicy"]:
            for pod in self.policed_by(document):
                self.policies[pod].append(document)

    def add(self, document: Document) -> None:
        """Take in a generated object."""
        self.documents.append(document)
        self._register(document)
        if document.kind == "Service":
            self._connect_service(document)
        elif document.kind == "ServiceMonitor":
            self._connect_monitor(document)

    def find(self, kind: str, name: str, namespace: str = "") -> Document | None:
        """The object of this kind and name that may be in this namespace."""
        found = self._named.get((kind, name))
        if not found:
            return None
        return found.get(namespace) or (found.get("") if namespace else next(iter(found.values())))

    def policed_by(self, policy: Document) -> list[Pod]:
        if policy.group != "networking.k8s.io":
            return []
        return self.pod_index.select(mapping(policy.data, "spec", "podSelector"), known_namespace(policy))

    def mounts_token(self, pod: Pod) -> bool:
        """Whether Kubernetes gives the pod's containers a token. The pod's word overrides its account's."""
        mounted = pod.spec.get("automountServiceAccountToken")
        if mounted is None and (account := self.find("ServiceAccount", pod.account, pod.namespace)):
            mounted = account.data.get("automountServiceAccountToken")
        return mounted is not False and not pod.is_static

    def secret_claims(self) -> Iterator[tuple[str, Document, FieldPath]]:
        """Each Secret that a controller is asked to write a certificate into, and by which object."""
        for service in self.services:
            annotations = service.document.annotations
            claims = {string(annotations, key): key for key in reversed(SERVING_CERT_SPELLINGS)}
            for name, key in claims.items():
                if name:
                    yield name, service.document, ("metadata", "annotations", key)
        for document in self.by_kind["Certificate"]:
            if name := string(document.data, "spec", "secretName"):
                yield name, document, ("spec", "secretName")

    def _register(self, document: Document) -> None:
        self.by_kind[document.kind].append(document)
        self._named[document.kind, document.name][known_namespace(document)] = document
        if document.group == "rbac.authorization.k8s.io":
            self.access.add(document)

    def _config_map(self, near: Document, name: str) -> Map:
        found = self.find("ConfigMap", name, known_namespace(near)) if name else None
        return mapping(found.data, "data") if found else {}

    def _connect_service(self, document: Document) -> None:
        spec, namespace = mapping(document.data, "spec"), known_namespace(document)
        labels = {} if spec.get("type") == "ExternalName" else mapping(spec, "selector")
        selector = {"matchLabels": {key: value for key, value in labels.items() if key not in _RUN_TIME_LABELS}}
        pods = self.pod_index.select(selector, namespace) if selector["matchLabels"] else []
        service = Service(document, namespace, document.labels, selector, pods)
        self.services.append(service)
        self.service_index.add(service)
        ports = service.ports
        for pod in pods:
            self.routes[pod] += [Route(service, index, entry, pod) for index, entry in ports]

    def _connect_monitor(self, document: Document) -> None:
        spec = mapping(document.data, "spec")
        namespaces = strings(spec, "namespaceSelector", "matchNames") or [known_namespace(document)]
        if dig(spec, "namespaceSelector", "any") is True or any("${" in name for name in namespaces):
            namespaces = [""]
        monitor = Monitor(document, namespaces, [], [])
        self.monitors.append(monitor)
        selector = mapping(spec, "selector")
        if document.kind == "PodMonitor":
            monitor.pods = [*{pod: 0 for name in namespaces for pod in self.pod_index.select(selector, name)}]
        else:
            monitor.services = [*{each: 0 for name in namespaces for each in self.service_index.select(selector, name)}]
        for path, endpoint in monitor.endpoints:
            for pod in monitor.pods:
                self.scrapes[pod].append(Scrape(monitor, path, endpoint, pod, None))
            for service in monitor.services:
                for route in (Route(service, *port, pod) for port in service.ports for pod in service.pods):
                    if _scrapes_route(endpoint, route):
                        self.scrapes[route.pod].append(Scrape(monitor, path, endpoint, route.pod, route))


def _scrapes_route(endpoint: Map, route: Route) -> bool:
    if endpoint.get("port"):
        return bool(endpoint["port"] == route.entry.get("name"))
    target = endpoint.get("targetPort")
    return not target or (route.port is not None and route.pod.resolve(target) == route.port)


def has_credentials(endpoint: Map) -> bool:
    """Whether a monitor's endpoint sends something that kube-rbac-proxy accepts."""
    tls = mapping(endpoint, "tlsConfig")
    return bool(
        endpoint.get("bearerTokenFile")
        or string(endpoint, "bearerTokenSecret", "name")
        or mapping(endpoint, "authorization", "credentials")
        or endpoint.get("oauth2")
        or tls.get("certFile")
        or tls.get("cert")
    )


__all__ = ["SERVING_CERT", "Monitor", "Pod", "Route", "Scrape", "Service", "Wiring", "may_share_namespace"]
