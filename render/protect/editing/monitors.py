"""Scrapers follow the port: ServiceMonitors, PodMonitors and `prometheus.io` annotations."""

from collections import defaultdict

from msgspec import to_builtins

from render.fields import Map, clone, ensure_map, mapping, maps, string
from render.kube import names
from render.protect.editing import rbac
from render.protect.editing.editor import Editor, base_name
from render.protect.editing.tls import UNVERIFIED, Trust
from render.protect.plan import PortPlan
from render.wiring import Pod, Route, Scrape, authorization, has_credentials, mesh
from render.wiring.containers import TOKEN_FOLDER

_OWN_LABEL = "manifest-render/service"
_TOKEN_FIELDS = ("bearerTokenFile", "bearerTokenSecret", "authorization", "basicAuth", "oauth2")


class Scrapers:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._accounts: dict[tuple[Pod, str], str] = {}
        """Each workload's scraping account, in each namespace that has a monitor of it."""
        self._sent_by: dict[int, str] = {}
        """The account whose token each endpoint has been given."""
        self._granted: set[tuple[str, str, str]] = set()
        self._servers: dict[int, set[object]] = defaultdict(set)
        """For each endpoint, the Services or pods whose certificates it meets."""
        for scrape in (scrape for scrapes in editor.wiring.scrapes.values() for scrape in scrapes):
            self._servers[id(scrape.endpoint)].add(scrape.route.service if scrape.route else scrape.pod)

    def follow(self, plan: PortPlan, scrapes: list[Scrape], route: Route, trust: Trust, role: str) -> None:
        """`role` is the ClusterRole that lets its holder through the proxy."""
        rbac.narrow_earlier_bindings(self._editor, plan, role)
        for scrape in scrapes:
            self._secure(plan, scrape, role, trust)
        if plan.port.settings.monitor and not scrapes:
            self._create(plan, route, role, trust)
        _follow_annotations(self._editor, plan)

    def _secure(self, plan: PortPlan, scrape: Scrape, role: str, trust: Trust) -> None:
        document, endpoint = scrape.monitor.document, scrape.endpoint
        before, was_plain = clone(endpoint), scrape in plan.port.callers.scrapes
        if was_plain:
            _follow_port(plan, scrape)
        if str(endpoint.get("scheme")).lower() != "https":
            endpoint["scheme"] = "https"
        endpoint.pop("basicAuth", None)
        # What was sent to the plain port was never checked, and need not be anything that the proxy accepts.
        if was_plain or not has_credentials(endpoint, plan.port.takes_certificates) or id(endpoint) in self._sent_by:
            self._authorize(plan, endpoint, document.kind, document.namespace, role)
        elif plan.guard.writes_config:
            self._keep_admitted(plan, scrape, role)
        wanted = trust.for_monitor(document.kind, self._editor.wiring.namespace_of(document))
        if len(self._servers[id(endpoint)]) > 1:  # It cannot expect several certificates' names.
            wanted = dict(UNVERIFIED)
        current = mapping(endpoint, "tlsConfig")
        is_verified = plan.port.adopted and current.get("serverName") == wanted.get("serverName") and not was_plain
        if not (plan.port.adopted and current) or ("serverName" in wanted and not is_verified):
            client_side = {key: value for key, value in current.items() if key.startswith(("cert", "key"))}
            endpoint["tlsConfig"] = {**client_side, **wanted}
        if endpoint != before:
            self._editor.log(document, "scrapes the proxy, over HTTPS and with a token")

    def _keep_admitted(self, plan: PortPlan, scrape: Scrape, role: str) -> None:
        """The account that a monitor already uses gets the right that the proxy now asks about."""
        wiring = self._editor.wiring
        account = authorization.account_of(wiring, scrape)
        if account and authorization.is_turned_away(wiring, account, to_builtins(plan.guard.attributes), ""):
            self._bind(plan, role, account.name, scrape.monitor.document.namespace)

    def _authorize(self, plan: PortPlan, endpoint: Map, kind: str, namespace: str, role: str) -> None:
        if id(endpoint) not in self._sent_by:
            for field in _TOKEN_FIELDS:
                endpoint.pop(field, None)
            if (
                plan.port.settings.scraper == "prometheus" and kind == "ServiceMonitor"
            ):  # A PodMonitor cannot read files.
                endpoint["bearerTokenFile"] = f"{TOKEN_FOLDER}/token"
                return
            self._sent_by[id(endpoint)] = self._account(plan, namespace)
            credentials = {"name": self._sent_by[id(endpoint)], "key": "token"}
            endpoint["authorization"] = {"type": "Bearer", "credentials": credentials}
        self._bind(plan, role, self._sent_by[id(endpoint)], namespace)

    def _bind(self, plan: PortPlan, role: str, account: str, namespace: str) -> None:
        grant = (account, namespace, rbac.rule_key(plan.guard.rule or {}) + rbac.namespace_asked_about(plan))
        if role and grant not in self._granted:
            self._granted.add(grant)
            rbac.bind_scraper(self._editor, plan, role, account, namespace)

    def _account(self, plan: PortPlan, namespace: str) -> str:
        """An account that may only read metrics, and a Secret of the same name with its token."""
        editor, pod = self._editor, plan.port.pod

        def is_taken(name: str) -> bool:
            return any(editor.wiring.find(kind, name, namespace) for kind in ("ServiceAccount", "Secret"))

        if (pod, namespace) not in self._accounts:
            name = self._accounts[pod, namespace] = names.free(base_name(pod), "scraper", is_taken)
            editor.create(pod, "v1", "ServiceAccount", name, {}, namespace=namespace)
            body, owner = {"type": "kubernetes.io/service-account-token"}, {"kubernetes.io/service-account.name": name}
            editor.create(pod, "v1", "Secret", name, body, namespace=namespace, annotations=owner)
        return self._accounts[pod, namespace]

    def _create(self, plan: PortPlan, route: Route, role: str, trust: Trust) -> None:
        editor, pod, service, port = self._editor, plan.port.pod, route.service, route.entry
        # An earlier workload behind the same Service may have brought one.
        if earlier := [each for each in editor.wiring.scrapes[pod] if each.port == plan.sidecar.port]:
            for scrape in earlier:
                self._authorize(plan, scrape.endpoint, "ServiceMonitor", scrape.monitor.document.namespace, role)
            return
        labels = dict(service.labels)
        if not labels or editor.wiring.service_index.select({"matchLabels": labels}, service.namespace) != [service]:
            labels = {_OWN_LABEL: service.document.name}
            editor.log(service.document, "labelled for its ServiceMonitor")
            service.labels = ensure_map(service.document.data, "metadata", "labels")
            service.labels.update(labels)
            editor.wiring.service_index.add_label(service, _OWN_LABEL, service.document.name)
        if not port.get("name"):
            editor.log(service.document, "named its port for its ServiceMonitor")
            port["name"] = "https"
        endpoint: Map = {"port": port["name"], "scheme": "https"}
        if plan.port.path != "/metrics":
            endpoint["path"] = plan.port.path
        self._authorize(plan, endpoint, "ServiceMonitor", pod.written_namespace, role)
        endpoint["tlsConfig"] = trust.for_monitor("ServiceMonitor", service.namespace)
        spec = {"selector": {"matchLabels": labels}, "endpoints": [endpoint]}
        name = editor.free_name(pod, "ServiceMonitor", "metrics")
        editor.create(pod, "monitoring.coreos.com/v1", "ServiceMonitor", name, {"spec": spec}, labels=dict(labels))


def _follow_port(plan: PortPlan, scrape: Scrape) -> None:
    """An endpoint that names a Service's port keeps it. One that names the pod's own now names the proxy's."""
    endpoint, sidecar = scrape.endpoint, plan.sidecar
    names_a_services_port = scrape.route and endpoint.get("port")
    port_keys = () if names_a_services_port else ("port", "portNumber", "targetPort")
    for key in port_keys:
        if isinstance(endpoint.get(key), str) and sidecar.port_name:
            endpoint[key] = sidecar.port_name
        elif endpoint.get(key):
            del endpoint[key]
            endpoint["portNumber" if key == "port" else key] = sidecar.port
    for rule in maps(endpoint, "relabelings"):
        host, _, number = string(rule, "replacement").rpartition(":")
        if rule.get("targetLabel") == "__address__" and number in map(str, plan.port.plain):
            rule["replacement"] = f"{host}:{sidecar.port}"
        for relabeling in (each for each in plan.relabelings if each.rule is rule):
            if relabeling.also not in string(rule, "regex").split("|"):
                rule["regex"] = f"{string(rule, 'regex')}|{relabeling.also}"


def _follow_annotations(editor: Editor, plan: PortPlan) -> None:
    """Prometheus's usual rules put the annotated port on the pod's address, for a Service's annotation too."""
    pod = plan.port.pod
    protected = {number for each in editor.plans_of[pod] for number in each.port.plain}
    for document, notes, ports in plan.port.callers.annotated:
        wanted = {"prometheus.io/port": str(plan.sidecar.port), "prometheus.io/scheme": "https"}
        if len(ports) > 1:  # They name no port, so every declared one is scraped.
            del wanted["prometheus.io/port"]
        if document is pod.document and mesh.republishes_metrics(editor.wiring, pod):
            editor.log(document, "Istio's agent no longer serves its metrics on port 15020")
            notes[mesh.MERGE_METRICS] = "false"
        if not ports <= protected:
            editor.note(pod, f"the annotations of {document} cover other ports too, so they still say plain HTTP")
        elif not wanted.items() <= notes.items():
            editor.log(document, "its scrape annotations now name the proxy, and https")
            editor.note(
                pod, "a scraper that follows the annotations must send a token and accept the proxy's certificate"
            )
            notes.update(wanted)
