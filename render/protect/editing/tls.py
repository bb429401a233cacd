"""The proxy's serving certificate, its client CA, and how a scraper comes to trust it."""

from collections import defaultdict
from functools import cached_property

from msgspec import Struct

from render.fields import Map, ensure_map, maps, string
from render.kube import names
from render.kube.document import Document
from render.kube.references import SERVING_CERT, SERVING_CERT_SPELLINGS
from render.kube.selectors import may_share_namespace
from render.protect.editing.editor import Editor
from render.protect.editing.sidecar import ProxyContainer
from render.protect.plan import PortPlan
from render.wiring import Route, Service

_FOLDER = "/etc/tls/private"
_CLIENT_CA_FOLDER = "/etc/tls/client"
_SERVICE_CA_IN_PROMETHEUS = "/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt"
UNVERIFIED = {"insecureSkipVerify": True}


class Trust(Struct, frozen=True):
    """How a proxy's certificate can be verified."""

    plan: PortPlan
    secret: str
    server_name: str

    def for_monitor(self, kind: str, namespace: str) -> Map:
        """A monitor's `tlsConfig`. It verifies the certificate wherever the CA can be named from there."""
        entry = self.plan.port.settings
        if entry.tls == "openshift" and entry.scraper == "prometheus" and kind == "ServiceMonitor":
            authority: Map = {"caFile": _SERVICE_CA_IN_PROMETHEUS}
        elif entry.tls == "openshift":
            authority = {"ca": {"configMap": {"name": "openshift-service-ca.crt", "key": "service-ca.crt"}}}
        elif entry.tls == "cert-manager" and may_share_namespace(namespace, self.plan.port.pod.namespace):
            authority = {"ca": {"secret": {"name": self.secret, "key": "ca.crt"}}}
        else:
            return dict(UNVERIFIED)
        return {**authority, "serverName": self.server_name}


class Certificates:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._issued: dict[Service, str] = {}

    def provide(self, plan: PortPlan, proxy: ProxyContainer, route: Route) -> Trust:
        entry, host = plan.port.settings, f"{route.service.document.name}.{plan.namespace}.svc"
        if entry.tls == "openshift":
            secret = self._from_service_ca(plan, route.service.document)
        elif entry.tls == "cert-manager":
            secret = self._from_cert_manager(plan, route.service, host)
        else:
            secret = entry.tls.partition("secret:")[2]
        if secret and secret != _mounted_secret(plan):
            proxy.mount("tls", _FOLDER, {"secret": {"secretName": secret}})
            proxy.set_flag("--tls-cert-file", f"{_FOLDER}/tls.crt")
            proxy.set_flag("--tls-private-key-file", f"{_FOLDER}/tls.key")
        if entry.client_ca:
            kind, _, rest = entry.client_ca.partition(":")
            name, _, key = rest.partition("/")
            source = {"secret": {"secretName": name}} if kind == "secret" else {"configMap": {"name": name}}
            proxy.mount("client-ca", _CLIENT_CA_FOLDER, source)
            proxy.set_flag("--client-ca-file", f"{_CLIENT_CA_FOLDER}/{key or 'ca.crt'}")
        return Trust(plan, secret, host)

    def _from_service_ca(self, plan: PortPlan, service: Document) -> str:
        if claimed := next(filter(None, (string(service.annotations, key) for key in SERVING_CERT_SPELLINGS)), None):
            return claimed
        secret = self._free_secret(plan, service.name)
        self._editor.log(service, f"asks the service CA for a certificate in {secret}")
        ensure_map(service.data, "metadata", "annotations")[SERVING_CERT] = secret
        return secret

    def _from_cert_manager(self, plan: PortPlan, service: Service, host: str) -> str:
        editor, pod, mounted = self._editor, plan.port.pod, _mounted_secret(plan)
        if any(may_share_namespace(namespace, pod.namespace) for namespace in self._certified.get(mounted, ())):
            return mounted
        if service in self._issued:  # One Service, one name, one certificate.
            return self._issued[service]
        kind, _, issuer = plan.port.settings.issuer.rpartition("/")
        if not issuer:
            issuer = editor.free_name(pod, "Issuer", "metrics")
            editor.create(pod, "cert-manager.io/v1", "Issuer", issuer, {"spec": {"selfSigned": {}}})
        secret = self._issued[service] = self._free_secret(plan, service.document.name)
        spec = {
            "secretName": secret,
            "dnsNames": [host, f"{host}.cluster.local"],
            "issuerRef": {"kind": kind or "Issuer", "name": issuer},
        }
        editor.create(
            pod, "cert-manager.io/v1", "Certificate", editor.free_name(pod, "Certificate", "metrics"), {"spec": spec}
        )
        return secret

    def _free_secret(self, plan: PortPlan, base: str) -> str:
        namespace = plan.port.pod.namespace

        def is_taken(name: str) -> bool:
            return any(may_share_namespace(each, namespace) for each in self._secrets[name])

        name = names.free(base, "tls", is_taken)
        self._secrets[name].add(namespace)
        return name

    @cached_property
    def _secrets(self) -> dict[str, set[str]]:
        """For each Secret that something defines or names, the namespaces where it does."""
        wiring = self._editor.wiring
        found = defaultdict(set)
        for document in wiring.by_kind["Secret"]:
            found[document.name].add(wiring.namespace_of(document))
        for reference in wiring.references():
            if reference.kind == "Secret":
                found[reference.name].add(wiring.namespace_meant(reference))
        return found

    @cached_property
    def _certified(self) -> dict[str, set[str]]:
        """The same, for the Secrets that Certificates fill."""
        wiring = self._editor.wiring
        found = defaultdict(set)
        for reference in wiring.references("Certificate"):
            if reference.rule.use == "fills":
                found[reference.name].add(wiring.namespace_meant(reference))
        return found


def _mounted_secret(plan: PortPlan) -> str:
    """The Secret from which an adopted proxy takes its certificate."""
    proxy = plan.port.adopted
    volume = proxy.volume_of(proxy.flag("tls-cert-file")) if proxy and proxy.flag("tls-cert-file") else None
    volumes = maps(plan.port.pod.spec, "volumes") if volume else []
    return next((string(each, "secret", "secretName") for each in volumes if each.get("name") == volume), "")
