"""The state of protecting one port: where it is, what pointed at it, and where it goes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from msgspec import Struct, field

from render import names
from render.document import Document
from render.errors import RenderError
from render.fields import FieldPath, Map, clone, ensure_map, mapping, maps, string
from render.protect.settings import Protect
from render.wiring import Pod, Route, Scrape, Wiring
from render.wiring.nodes import host_ports
from render.wiring.pods import Container, known_namespace

_OWN_LABEL = "manifest-render/workload"


class Run:
    """What all the entries of one injection share, and the lookups that would be slow to repeat for each."""

    def __init__(self, wiring: Wiring, namespace: str, default_image: Callable[[], str]) -> None:
        self.wiring = wiring
        self.namespace = namespace
        """Where objects with no namespace will be installed, if the user said."""
        self.default_image = default_image
        self.moves: dict[Pod, list[Move]] = {}
        self.changes: list[str] = []
        self.policed_by = cache(wiring.policed_by)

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
        uses = [(name, known_namespace(document)) for name, document, _ in wiring.secret_claims()]
        uses += [(document.name, known_namespace(document)) for document in wiring.by_kind["Secret"]]
        for pod in wiring.pods:
            uses += [(string(volume, "secret", "secretName"), pod.namespace) for volume in maps(pod.spec, "volumes")]
        for ingress in wiring.by_kind["Ingress"]:
            uses += [(string(tls, "secretName"), known_namespace(ingress)) for tls in maps(ingress.data, "spec", "tls")]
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

    # Filled in as the steps go.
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
        if namespace := pod.document.namespace or self.entry.namespace or self.run.namespace:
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

    def refuse(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return RenderError(cause, fix, self.pod.position(*path), str(self.pod))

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
