"""All the objects of one cluster, joined up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial

from msgspec.structs import replace

from render.fields import Map, dig, mapping, strings
from render.image.mirrors import ImageSettings
from render.kube import olm
from render.kube.document import Document
from render.kube.kinds import qualified_kind
from render.kube.placeholders import with_defaults
from render.kube.references import Reference, references
from render.kube.selectors import LabelIndex, label_text, may_share_namespace, selects, split_run_time_labels
from render.kube.workloads import WORKLOAD_KINDS, controller_of, templates
from render.wiring.access import REVIEWS, Access, Right
from render.wiring.apps import App, Apps
from render.wiring.containers import Knowledge, Listener
from render.wiring.exposure import Exposure
from render.wiring.links import Monitor, Route, Scrape, Service, named_port, scrapes_route
from render.wiring.metrics_ports import metrics_ports
from render.wiring.pods import Pod, known_namespace
from render.wiring.relabelings import may_scrape
from render.wiring.waivers import Waiver, Waivers


class Wiring:
    def __init__(
        self,
        documents: Iterable[Document],
        namespace: str = "",
        *,
        apps: Iterable[App] = (),
        waivers: Iterable[Waiver] = (),
        unmirrored: dict[str, str] | None = None,
        to_edit: bool = False,
        minor: int | None = None,
        is_thorough: bool = False,
        images: ImageSettings | None = None,
        own_work: Collection[Document] = (),
        existing: Collection[Document] = (),
    ) -> None:
        """`namespace` is where objects that have none will go. Without it, they may be in any.

        The model reads copies in which each `${VAR}` has its default. With `to_edit` it holds the objects themselves.
        """
        self.namespace = namespace
        self.is_thorough = is_thorough
        """The schemas inside CRDs are to be checked too, which a build leaves to `render check`."""
        self.images = images or ImageSettings()
        self.own_work = own_work
        """Objects that `protect` made and nothing has changed. Only their names can be at fault."""
        self.minor = minor
        """The cluster's release of Kubernetes, if the user has said: 34 for 1.34."""
        self.documents = list(documents if to_edit else map(with_defaults, documents))
        self.existing = dict.fromkeys(_not_replaced(existing, self.documents, namespace) if existing else ())
        """Objects that are already in the cluster. They are in every index, but are never edited or reported on."""
        self.knowledge = Knowledge(Apps(apps), unmirrored or {})
        self.by_kind: dict[str, list[Document]] = defaultdict(list)
        self._named: dict[tuple[str, str], dict[str, Document]] = defaultdict(dict)
        self.access = Access(namespace=namespace)
        self.waivers = Waivers(waivers, self.documents)
        self.notes: list[str] = []
        """What the checks could not judge."""
        self.sound_parts: set[tuple[str, bytes]] = set()
        """Those that have passed the schema check, by shape and content. Workloads repeat most of theirs."""
        self._exposures: dict[tuple[Pod, int], Exposure] = {}
        self._metrics: dict[Pod, list[Exposure]] = {}
        for document in (*self.existing, *self.documents):
            self._register(document)

        self.pods = [
            Pod(
                document,
                self.namespace_of(document),
                template,
                path,
                partial(self._config_map, document),
                self.knowledge,
            )
            for document in (*self.documents, *self.existing)
            for template, path in templates(document)
        ]
        self.own_pods = [pod for pod in self.pods if pod.document not in self.existing]
        self.pod_index = LabelIndex(self.pods)

        self.services: list[Service] = []
        self.service_index: LabelIndex[Service] = LabelIndex()
        self.services_of: dict[Pod, list[Service]] = defaultdict(list)
        self.routes: dict[Pod, list[Route]] = defaultdict(list)
        for document in self.by_kind["Service"]:
            self._connect_service(document)

        self.monitors: list[Monitor] = []
        self.scrapes: dict[Pod, list[Scrape]] = defaultdict(list)
        for document in self.by_kind["ServiceMonitor"] + self.by_kind["PodMonitor"]:
            self._connect_monitor(document)

    def exposure(self, pod: Pod, port: int) -> Exposure:
        """The record of a TCP port. It is worked out once, and does not follow later edits."""
        if (pod, port) not in self._exposures:
            self._exposures[pod, port] = Exposure(self, pod, port)
        return self._exposures[pod, port]

    def metrics_of(self, pod: Pod) -> list[Exposure]:
        if pod not in self._metrics:
            self._metrics[pod] = [self.exposure(pod, port) for port in metrics_ports(self, pod)]
        return self._metrics[pod]

    def is_on_loopback(self, pod: Pod, listener: Listener) -> bool:
        if listener.bind or listener.container.is_proxy or listener.protocol != "TCP":
            return listener.scope == "loopback"
        return self.exposure(pod, listener.port).scope == "loopback"

    def reviews_allowed(self, pod: Pod) -> dict[str, bool | None]:
        """For each review by which a proxy asks about a caller, whether the pod's account may create it."""
        return {name: self.access.allows(pod.subject, Right("create", group, name)) for group, name in REVIEWS}

    def namespace_of(self, document: Document) -> str:
        written = document.namespace
        if not written or document.kind == olm.KIND:
            return known_namespace(document) or self.namespace
        return known_namespace(document) if "${" in written else written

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

    def select_pods(self, selector: Map, namespace: str) -> list[Pod]:
        rest, owner = split_run_time_labels(selector)
        if not owner:
            return self.pod_index.select(rest, namespace)
        named = self.pods_by_name.get(owner, ())
        return [
            pod
            for pod in named
            if may_share_namespace(pod.namespace, namespace) and selects(selector, pod.name, pod.labels)
        ]

    @cached_property
    def pods_by_name(self) -> dict[str, list[Pod]]:
        by_name: dict[str, list[Pod]] = {}
        for pod in self.pods:
            by_name.setdefault(pod.known_as, []).append(pod)
        return by_name

    @property
    def policies(self) -> list[Document]:
        return self.by_kind["NetworkPolicy"]

    @cached_property
    def foreign_policies(self) -> list[Document]:
        """Those of network plugins, and Kubernetes's cluster-wide ones. Calico's staged ones do nothing."""
        found = (each for each in (*self.documents, *self.existing) if each.kind.endswith("NetworkPolicy"))
        return [each for each in found if each.group != "networking.k8s.io" and not each.kind.startswith("Staged")]

    def policed_by(self, policy: Document) -> list[Pod]:
        return self.select_pods(mapping(policy.data, "spec", "podSelector"), self.namespace_of(policy))

    def policies_on(self, pod: Pod) -> list[Document]:
        """The NetworkPolicies that select a pod."""
        if not (index := self._policy_index):
            return []
        labels = [("", ""), *((key, label_text(value)) for key, value in pod.labels.items() if key)]
        namespaces = (pod.namespace, "") if pod.namespace else (None,)
        candidates = (
            policy for namespace in namespaces for label in labels for policy in index.get((namespace, *label), ())
        )
        return [each for each in candidates if selects(mapping(each.data, "spec", "podSelector"), pod.name, pod.labels)]

    @cached_property
    def _policy_index(self) -> dict[tuple[str | None, str, str], list[Document]]:
        """Each policy under the rarest label that it demands, in its own namespace and under None."""
        demands = {}
        for policy in self.policies:
            selector, _ = split_run_time_labels(mapping(policy.data, "spec", "podSelector"))
            demands[policy] = [
                (key, label_text(value)) for key, value in mapping(selector, "matchLabels").items() if key
            ]
        uses = Counter(label for labels in demands.values() for label in labels)
        index = defaultdict(list)
        for policy, labels in demands.items():
            key, value = min(labels, key=lambda label: uses[label], default=("", ""))
            for namespace in (self.namespace_of(policy), None):
                index[namespace, key, value].append(policy)
        return index

    def mounts_token(self, pod: Pod) -> bool:
        """Whether Kubernetes gives the pod's containers a token. The pod's word overrides its account's."""
        mounted = pod.spec.get("automountServiceAccountToken")
        if mounted is None and (account := self.find("ServiceAccount", pod.account, pod.namespace)):
            mounted = account.data.get("automountServiceAccountToken")
        return mounted is not False and not pod.is_static

    def references(self, *kinds: str) -> Iterator[Reference]:
        """All that the objects of these kinds name; with no kind, all the objects."""
        documents = [each for kind in kinds for each in self.by_kind[kind]] if kinds else self.documents
        for document in documents:
            yield from references(document)

    def namespace_meant(self, reference: Reference) -> str:
        return reference.namespace or self.namespace_of(reference.document)

    def _register(self, document: Document) -> None:
        kind = qualified_kind(document.group, document.kind)
        self.by_kind[kind].append(document)
        self._named[kind, document.name][self.namespace_of(document)] = document
        self.access.add(document)

    def _config_map(self, near: Document, name: str) -> Map:
        found = self.find("ConfigMap", name, self.namespace_of(near)) if name else None
        return mapping(found.data, "data") if found else {}

    def _connect_service(self, document: Document) -> None:
        spec, namespace = mapping(document.data, "spec"), self.namespace_of(document)
        labels = {} if spec.get("type") == "ExternalName" else mapping(spec, "selector")
        selector, owner = split_run_time_labels({"matchLabels": labels})
        pods = self.select_pods({"matchLabels": labels}, namespace) if selector["matchLabels"] or owner else []
        service = Service(document, namespace, document.labels, selector, pods)
        self.services.append(service)
        self.service_index.add(service)
        ports = service.ports
        for pod in pods:
            self.services_of[pod].append(service)
            self.routes[pod] += [Route(service, index, entry, pod) for index, entry in ports]

    def _connect_monitor(self, document: Document) -> None:
        spec = mapping(document.data, "spec")
        namespaces = strings(spec, "namespaceSelector", "matchNames") or [self.namespace_of(document)]
        if dig(spec, "namespaceSelector", "any") is True or any("${" in name for name in namespaces):
            namespaces = [""]
        monitor = Monitor(document, namespaces, [], [])
        self.monitors.append(monitor)
        selector = mapping(spec, "selector")
        if document.kind == "PodMonitor":
            monitor.pods = list(dict.fromkeys(pod for name in namespaces for pod in self.select_pods(selector, name)))
        else:
            monitor.services = list(
                dict.fromkeys(each for name in namespaces for each in self.service_index.select(selector, name))
            )
        for path, endpoint in monitor.endpoints:
            for pod in monitor.pods:
                declared = (each for each in pod.listeners if each.declared and each.protocol == "TCP")
                kept = (each.port for each in declared if may_scrape(endpoint, pod, each))
                implied: Iterable[int | None] = [None] if named_port(endpoint) else kept
                self.scrapes[pod] += [Scrape(monitor, path, endpoint, pod, None, port) for port in implied]
            for service in monitor.services:
                for pod in service.pods:
                    self.scrapes[pod] += _through(service, pod, Scrape(monitor, path, endpoint, pod, None))


def _not_replaced(existing: Iterable[Document], documents: list[Document], namespace: str) -> Iterator[Document]:
    """Without those that the input will replace, and the Pods and ReplicaSets for which a workload stands."""
    places: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for each in documents:
        places[each.group, each.kind, each.name].add(each.namespace or namespace)
    for each in existing:
        is_replaced = any(may_share_namespace(each.namespace, at) for at in places[each.group, each.kind, each.name])
        if not is_replaced and controller_of(each).get("kind") not in WORKLOAD_KINDS:
            yield each


def _through(service: Service, pod: Pod, direct: Scrape) -> list[Scrape]:
    """What one endpoint of a ServiceMonitor scrapes of one pod."""
    routes = (Route(service, index, entry, pod) for index, entry in service.ports)
    if scrapes := [replace(direct, route=route) for route in routes if scrapes_route(direct.endpoint, route)]:
        return scrapes
    # Prometheus also finds a `targetPort` among the pod's declared ports that the Service lacks.
    is_declared = not direct.endpoint.get("port") and any(each.declared for each in pod.on_port(direct.port))
    return [direct] if is_declared else []
