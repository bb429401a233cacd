"""The state of protecting one port: where it is, what pointed at it, and where it goes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

from msgspec import Struct, field

from render.errors import RenderError
from render.fields import FieldPath, Map, clone, ensure_map, mapping, maps, string
from render.image.bundle import Bundle
from render.kube import names
from render.kube.document import Document
from render.protect.settings import Protect
from render.wiring import Pod, Route, Scrape, Service, Wiring
from render.wiring.nodes import host_ports
from render.wiring.pods import Container

_OWN_LABEL = "manifest-render/workload"
_PATH_OPTION = re.compile(r"(metrics?|telemetry)-(path|url|uri)$")


class Rule(NamedTuple):
    policy: Document
    rule: Map
    peer: Map | None = None
    """For an egress rule, the entry of `to` that holds the pod. None for an ingress rule."""


class Run:
    """What all the entries of one injection share, and the lookups that would be slow to repeat for each."""

    def __init__(self, wiring: Wiring, bundle: Callable[[], Bundle]) -> None:
        self.wiring = wiring
        self.bundle = cache(bundle)
        self.moves: dict[Pod, list[Move]] = {}
        self.changes: list[str] = []
        self.notes: list[str] = []
        self.certificates: dict[Service, str] = {}
        self.policed_by = cache(self._policed_by)

    def _policed_by(self, policy: Document) -> list[Pod]:
        return self.wiring.select_pods(mapping(policy.data, "spec", "podSelector"), self.wiring.namespace_of(policy))

    def moves_behind(self, service_port: Map) -> list[Move]:
        return self._moves_by_service_port[id(service_port)]

    @cached_property
    def _moves_by_service_port(self) -> dict[int, list[Move]]:
        found = defaultdict(list)
        for move in (move for moves in self.moves.values() for move in moves):
            for route in move.routes:
                found[id(route.entry)].append(move)
        return found

    @cached_property
    def host_pods(self) -> list[Pod]:
        return [pod for pod in self.wiring.pods if pod.host_network or any(host_ports(pod))]

    @cached_property
    def reader_roles(self) -> list[Document]:
        """The ClusterRoles that grant a single read."""
        roles = self.wiring.by_kind["ClusterRole"]
        return [role for role in roles if [rule.get("verbs") for rule in maps(role.data, "rules")] == [["get"]]]

    @cached_property
    def secrets(self) -> dict[str, set[str]]:
        """For each Secret that something defines, claims or mounts, the namespaces where it does."""
        wiring = self.wiring
        uses = [(name, wiring.namespace_of(document)) for name, document, _ in wiring.secret_claims()]
        uses += [(document.name, wiring.namespace_of(document)) for document in wiring.by_kind["Secret"]]
        for pod in wiring.pods:
            uses += [(string(volume, "secret", "secretName"), pod.namespace) for volume in maps(pod.spec, "volumes")]
        for ingress in wiring.by_kind["Ingress"]:
            uses += [
                (string(tls, "secretName"), wiring.namespace_of(ingress)) for tls in maps(ingress.data, "spec", "tls")
            ]
        found: dict[str, set[str]] = defaultdict(set)
        for name, namespace in uses:
            found[name].add(namespace)
        return found

    def scrapes_of(self, endpoint: Map) -> list[Scrape]:
        """All that one endpoint of a monitor scraped before the run."""
        return self._scrapes_by_endpoint[id(endpoint)]

    @cached_property
    def _scrapes_by_endpoint(self) -> dict[int, list[Scrape]]:
        found = defaultdict(list)
        for scrape in (scrape for scrapes in self.wiring.scrapes.values() for scrape in scrapes):
            found[id(scrape.endpoint)].append(scrape)
        return found


class Move(Struct, eq=False):
    run: Run
    entry: Protect
    pod: Pod
    port: int
    """The port that the app serves; after rebinding, on loopback."""
    plain_ports: set[int]
    """The ports on which the app could be reached before."""
    app: Container | None
    adopted: Container | None
    routes: list[Route]
    scrapes: list[Scrape]
    handlers: list[tuple[Container, FieldPath, Map]]
    annotated: list[tuple[Document, Map]]
    """The `prometheus.io` annotations, on the pod or a Service, that lead to the port."""

    # Filled in as the steps go.
    rules: list[Rule] = field(default_factory=list)
    upstream_host: str = "127.0.0.1"
    declared: Map = field(default_factory=dict)
    """The app's entry under `ports`, whose name and hostPort pass to the proxy."""
    sidecar: Map = field(default_factory=dict)
    listen_port: int = 0
    port_name: str = ""
    service: Route | None = None
    certificate: str = ""
    """The Secret that holds the proxy's certificate, where `tls` names or makes one."""

    @property
    def wiring(self) -> Wiring:
        return self.run.wiring

    @property
    def base_name(self) -> str:
        base = names.slug(self.pod.name or string(self.pod.document.metadata, "generateName"))
        return base if base[:1].isalpha() else f"app-{base}".rstrip("-")

    @property
    def namespace(self) -> str:
        """The namespace that the pod will run in, for the places that must spell it out."""
        pod = self.pod
        if namespace := pod.document.namespace or self.entry.namespace or self.wiring.namespace:
            return namespace
        bound = {grant.namespace for grant in self.wiring.access.grants(pod.account, "")} - {""}
        if len(bound) == 1:
            return bound.pop()
        why = (
            f"bindings put its account in {' and '.join(sorted(bound))}" if bound else "no binding names its account's"
        )
        raise self.refuse(
            f"it has no namespace and {why}, but the proxy's ClusterRoleBinding must name one",
            "give the namespace that you install into: `namespace: NAME` (--namespace=NAME)",
        )

    @property
    def metrics_path(self) -> str:
        """Where the app or its annotations say that the metrics are."""
        paths = [each.value for each in (self.app.options if self.app else ()) if _PATH_OPTION.search(each.key)]
        paths.append(string(self.pod.template, "metadata", "annotations", "prometheus.io/path"))
        paths += [string(each.document.annotations, "prometheus.io/path") for each in self.wiring.services_of[self.pod]]
        return next((path for path in paths if path and path.startswith("/")), "/metrics")

    def hinted_ports(self) -> set[int]:
        """The ports that Services and probes are aimed at, which may be in use though nothing declares them."""
        ports = [route.port for route in self.wiring.routes[self.pod]]
        ports += [self.pod.resolve(handler.get("port")) for _, _, handler in self.pod.handlers()]
        return set(filter(None, ports))

    def note(self, text: str) -> None:
        """Tell the user of something that the files cannot settle."""
        self.run.notes.append(f"{self.pod}: {text}")

    def refuse(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return self.pod.error(cause, fix, *path)

    def edit(self, what: str, document: Document | None = None) -> None:
        """Announce a change to the workload, or to another object."""
        document = document or self.pod.document
        document.edit()
        self.run.changes.append(f"{document}: {what}")

    def create(
        self, api_version: str, kind: str, name: str, body: Map, *, cluster_wide: bool = False, **metadata: Any
    ) -> Document:
        """Add an object, in the workload's namespace unless `metadata` names another."""
        metadata = {"name": name, "namespace": "" if cluster_wide else self.pod.document.namespace, **metadata}
        if not metadata["namespace"]:
            del metadata["namespace"]
        data = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}
        document = self.pod.document.derive(data)
        self.wiring.add(document)
        self.run.changes.append(f"{document}: added")
        return document

    def free_name(self, kind: str, suffix: str) -> str:
        return names.free(self.base_name, suffix, lambda name: self.wiring.find(kind, name, self.pod.namespace))

    def own_labels(self) -> Map:
        """Labels that select this workload's pods and no others. One is added if there are none such."""
        pod, index = self.pod, self.wiring.pod_index
        stable = mapping(pod.document.data, "spec", "selector", "matchLabels")
        own = {_OWN_LABEL: pod.labels[_OWN_LABEL]} if _OWN_LABEL in pod.labels else {}
        for labels in (own, stable, pod.labels):
            if labels and index.select({"matchLabels": labels}, pod.namespace) == [pod]:
                return dict(clone(labels))
        value = names.fit(self.base_name, pod.document.kind.lower()[:20])
        self.edit(f"labelled its pods {_OWN_LABEL}={value}, as no other label singles them out")
        pod.labels = ensure_map(pod.template, "metadata", "labels")
        pod.labels[_OWN_LABEL] = value
        index.add_label(pod, _OWN_LABEL, value)
        return {_OWN_LABEL: value}
