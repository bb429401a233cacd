"""Which field of which kind names which object. The namespace move, `protect` and the checks all read this table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from render.fields import FieldPath, Map, dig, find, fingerprint, string
from render.kube.document import Document
from render.kube.workloads import templates

SERVING_CERT = "service.beta.openshift.io/serving-cert-secret-name"
SERVING_CERT_SPELLINGS = (SERVING_CERT, "service.alpha.openshift.io/serving-cert-secret-name")

POD = "(pod)"
"""Stands for the pod spec of any workload."""
ANY = "(any)"


class ReferenceRule(Struct, frozen=True):
    kinds: str
    path: str
    """To the map that holds the name. `*` stands for the items of a list, and `a|b` for either key."""
    target: str
    """The kind that is named. Where the map has a `kind` of its own, that counts."""
    name: str = "name"
    """The key that holds the name."""
    keys: str = ""
    """The path from the map to the keys that it wants of a Secret or ConfigMap."""
    use: str = "reads"
    """`reads`; `calls`, for a Service that is sent requests; or `fills`, for a Secret that a controller will write."""
    qualified: bool = False
    """The name is written `NAMESPACE/NAME`."""


_row = ReferenceRule
_CONTAINERS = "containers|initContainers.*"
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
_BINDINGS = "RoleBinding ClusterRoleBinding"
_ROUTES = "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute"
_MONITORS = "ServiceMonitor PodMonitor"
_ENDPOINTS = "spec.endpoints|podMetricsEndpoints.*"
_ANNOTATIONS = "metadata.annotations"

RULES = (
    _row(POD, "", "ServiceAccount", name="serviceAccountName"),
    _row(POD, "", "ServiceAccount", name="serviceAccount"),
    _row(POD, "imagePullSecrets.*", "Secret"),
    _row(POD, "volumes.*.secret", "Secret", name="secretName", keys="items.*.key"),
    _row(POD, "volumes.*.configMap", "ConfigMap", keys="items.*.key"),
    _row(POD, "volumes.*.projected.sources.*.secret", "Secret", keys="items.*.key"),
    _row(POD, "volumes.*.projected.sources.*.configMap", "ConfigMap", keys="items.*.key"),
    _row(POD, "volumes.*.persistentVolumeClaim", "PersistentVolumeClaim", name="claimName"),
    _row(POD, f"{_CONTAINERS}.env.*.valueFrom.secretKeyRef", "Secret", keys="key"),
    _row(POD, f"{_CONTAINERS}.env.*.valueFrom.configMapKeyRef", "ConfigMap", keys="key"),
    _row(POD, f"{_CONTAINERS}.envFrom.*.secretRef", "Secret"),
    _row(POD, f"{_CONTAINERS}.envFrom.*.configMapRef", "ConfigMap"),
    _row("ServiceAccount", "imagePullSecrets.*", "Secret"),
    _row("Secret", _ANNOTATIONS, "ServiceAccount", name="kubernetes.io/service-account.name"),
    _row(_BINDINGS, "subjects.*", "ServiceAccount"),
    _row(_BINDINGS, "roleRef", "ClusterRole"),
    _row("StatefulSet", "spec", "Service", name="serviceName"),
    _row("HorizontalPodAutoscaler", "spec.scaleTargetRef", "Deployment"),
    _row("PersistentVolume", "spec.claimRef", "PersistentVolumeClaim"),
    _row(_WEBHOOKS, "webhooks.*.clientConfig.service", "Service", use="calls"),
    _row("CustomResourceDefinition", "spec.conversion.webhook.clientConfig.service", "Service", use="calls"),
    _row("APIService", "spec.service", "Service", use="calls"),
    _row("Ingress", "spec.defaultBackend.service", "Service", use="calls"),
    _row("Ingress", "spec.rules.*.http.paths.*.backend.service", "Service", use="calls"),
    _row("Ingress", "spec.tls.*", "Secret", name="secretName"),
    _row("Route", "spec.to", "Service", use="calls"),
    _row("Route", "spec.alternateBackends.*", "Service", use="calls"),
    _row(_ROUTES, "spec.rules.*.backendRefs.*", "Service", use="calls"),
    _row(_ROUTES, "spec.parentRefs.*", "Gateway"),
    _row("Gateway", "spec.listeners.*.tls.certificateRefs.*", "Secret"),
    _row(_MONITORS, f"{_ENDPOINTS}.authorization.credentials", "Secret", keys="key"),
    _row(_MONITORS, f"{_ENDPOINTS}.bearerTokenSecret", "Secret", keys="key"),
    _row(_MONITORS, f"{_ENDPOINTS}.tlsConfig.keySecret", "Secret", keys="key"),
    _row(_MONITORS, f"{_ENDPOINTS}.basicAuth.username|password", "Secret", keys="key"),
    _row(_MONITORS, f"{_ENDPOINTS}.tlsConfig.ca|cert.secret", "Secret", keys="key"),
    _row(_MONITORS, f"{_ENDPOINTS}.tlsConfig.ca|cert.configMap", "ConfigMap", keys="key"),
    _row("Certificate", "spec", "Secret", name="secretName", use="fills"),
    _row("Certificate", "spec.issuerRef", "Issuer"),
    _row("ExternalSecret", "spec.target", "Secret", use="fills"),
    _row("ExternalSecret SealedSecret", "metadata", "Secret", use="fills"),
    _row("Ingress", _ANNOTATIONS, "ClusterIssuer", name="cert-manager.io/cluster-issuer"),
    _row("Ingress", _ANNOTATIONS, "Issuer", name="cert-manager.io/issuer"),
    _row("Issuer", "spec.ca", "Secret", name="secretName"),
    *(_row("Service", _ANNOTATIONS, "Secret", name=key, use="fills") for key in SERVING_CERT_SPELLINGS),
    _row(ANY, _ANNOTATIONS, "Certificate", name="cert-manager.io/inject-ca-from", qualified=True),
    _row(ANY, _ANNOTATIONS, "Secret", name="cert-manager.io/inject-ca-from-secret", qualified=True),
)


class Reference(Struct, frozen=True):
    rule: ReferenceRule
    document: Document
    path: FieldPath
    """To the map that holds the name. In a static pod it leads only to the file."""
    holder: Map
    kind: str
    name: str
    namespace: str
    """As it is written. Empty where the field leaves it to be the document's own."""

    @property
    def keys(self) -> list[str]:
        found = find(self.holder, self.rule.keys.split(".")) if self.rule.keys else ()
        return [key for _, key in found if isinstance(key, str)]

    @property
    def port(self) -> Any:
        """The number or name of the port that is called. None for any."""
        if self.document.kind == "Route":
            return dig(self.document.data, "spec", "port", "targetPort")
        port = self.holder.get("port", 443)
        return (port.get("number") or port.get("name")) if isinstance(port, dict) else port

    def move_to(self, namespace: str) -> None:
        if self.rule.qualified:
            self.holder[self.rule.name] = f"{namespace}/{self.name}"
        else:
            self.holder["namespace"] = namespace


def _rarest(rule: ReferenceRule, path: list[str]) -> bytes:
    return (rule.name if rule.name != "name" else next(key for key in reversed(path) if key != "*")).encode()


def _index() -> dict[str, list[tuple[ReferenceRule, list[str], bytes]]]:
    """For each kind, its rules, with one path for each choice of keys, and a key that any match must have."""
    by_kind: dict[str, list[tuple[ReferenceRule, list[str], bytes]]] = defaultdict(list)
    for rule in RULES:
        paths: list[list[str]] = [[]]
        for step in filter(None, rule.path.split(".")):
            paths = [[*path, key] for path in paths for key in step.split("|")]
        for kind in rule.kinds.split():
            by_kind[kind] += [(rule, path, _rarest(rule, path)) for path in paths]
    return dict(by_kind)


_BY_KIND = _index()


def references(document: Document, *, quickly: bool = False) -> Iterator[Reference]:
    """All that an object names. `quickly` looks only at the header of a CRD that has not been read."""
    if "annotations" in document.metadata:
        yield from _apply(ANY, document, {"metadata": document.metadata}, ())
    if document.deferred and (quickly or "clientConfig" not in document.source.text):
        return
    if document.kind in _BY_KIND:
        yield from _apply(document.kind, document, document.data, ())
    for template, path in templates(document):
        yield from _apply(POD, document, template.get("spec"), (*path, "spec"))


def _apply(kind: str, document: Document, root: Any, start: FieldPath) -> Iterator[Reference]:
    rules = _BY_KIND.get(kind, ())
    content = fingerprint(root) if rules else b""
    for rule, steps, key in rules:
        if key not in content:
            continue
        for path, holder in find(root, steps, start):
            if not (name := string(holder, rule.name)):
                continue
            if rule.qualified:
                namespace, _, name = name.rpartition("/")
                yield Reference(rule, document, path, holder, rule.target, name, namespace)
            elif rule.name == "name":
                target = string(holder, "kind") or rule.target
                yield Reference(rule, document, path, holder, target, name, string(holder, "namespace"))
            else:
                yield Reference(rule, document, path, holder, rule.target, name, "")
