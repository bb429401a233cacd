"""Whether a scrape over HTTPS can verify the certificate that its port serves."""

import re
from typing import NamedTuple

from render.checks.base import Problem, error_if
from render.fields import Map, dig, mapping, maps, string, strings
from render.kube.document import Document
from render.kube.placeholders import is_unknown
from render.wiring import Pod, Scrape, Wiring
from render.wiring.containers import Container

_OPENSHIFT = "OpenShift's service CA"


class Served(NamedTuple):
    """A certificate that a Certificate, or an annotation on a Service, asks for."""

    by: Document
    names: list[str]
    authority: object
    """Equal for those that one CA signs. None if that CA may be a public one."""


class Certificates:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._has_classes = any(dig(each.data, "spec", "scrapeClasses") for each in wiring.by_kind["Prometheus"])
        self._by_secret: dict[tuple[str, str], Document | None] = {}
        for claim in wiring.references("Service", "Certificate"):
            if claim.rule.use == "fills":  # With two claims, there is no telling whose certificate it holds.
                secret = (wiring.namespace_of(claim.document), claim.name)
                self._by_secret[secret] = (
                    claim.document if self._by_secret.get(secret, claim.document) is claim.document else None
                )

    def problem(self, scrape: Scrape) -> Problem | None:
        pod, tls, monitor = scrape.pod, mapping(scrape.endpoint, "tlsConfig"), scrape.monitor.document
        # A scrape class stands in for a missing `tlsConfig`. To one that is there, it adds only files.
        has_class = self._has_classes or dig(monitor.data, "spec", "scrapeClass")
        if not scrape.port or tls.get("insecureSkipVerify") or (has_class and not tls):
            return None
        server = pod.proxy_on(scrape.port) or pod.server_of(scrape.port)
        served = self._in(pod.namespace, _secret_of(pod, server)) if server else None
        if not served or is_unknown(str([served.names, tls])):
            return None
        found = _wrong_name(served, string(tls, "serverName"))
        if found := found or (None if has_class else self._wrong_authority(served, tls, monitor)):
            is_certain = all(served.names) and len(scrape.monitor.services or scrape.monitor.pods) == 1
            return Problem(monitor, *found, scrape.path, error_if(is_certain), scrape.port)
        return None

    def _in(self, namespace: str, secret: str) -> Served | None:
        if not (by := self._by_secret.get((namespace, secret))):
            return None
        if by.kind == "Service":
            hosts = [f"{by.name}.{namespace}.svc{end}" for end in ("", ".cluster.local")]
            wildcards = [f"*.{host}" for host in hosts] if dig(by.data, "spec", "clusterIP") == "None" else []
            return Served(by, hosts + wildcards, _OPENSHIFT) if namespace else None
        reference = mapping(by.data, "spec", "issuerRef")
        issuer = self._wiring.find(string(reference, "kind") or "Issuer", string(reference, "name"), namespace)
        spec = mapping(issuer.data, "spec") if issuer else {}
        # A self-signed certificate is its own CA, and a CA's own certificate is in the Secret that its issuer names.
        authority = (namespace, secret) if "selfSigned" in spec else None
        if "ca" in spec and issuer and issuer.kind == "Issuer":
            authority = (namespace, string(spec, "ca", "secretName"))
        return Served(by, strings(by.data, "spec", "dnsNames") + strings(by.data, "spec", "ipAddresses"), authority)

    def _wrong_authority(self, served: Served, tls: Map, monitor: Document) -> tuple[str, str] | None:
        if served.authority is None:
            return None
        if not tls.get("ca") and not tls.get("caFile"):
            return f"it names no CA, and the certificate of {served.by} is not from a public one", "set `tlsConfig.ca`"
        secret, home = string(tls, "ca", "secret", "name"), self._wiring.namespace_of(monitor)
        trusted = self._in(home, secret)
        is_openshifts = "service-ca.crt" in string(tls, "caFile") + string(tls, "ca", "configMap", "key")
        is_another = trusted and trusted.authority and served.authority not in (trusted.authority, (home, secret))
        if is_another or (is_openshifts and served.authority != _OPENSHIFT):
            return f"the CA that it names does not sign the certificate of {served.by}", "name that one's CA"
        return None


def _secret_of(pod: Pod, server: Container) -> str:
    """The Secret from which the server's options say that it takes the certificate of its metrics."""
    for option in server.options:
        is_meant = option.key == "tls-cert-file" if server.is_proxy else re.search(r"metrics?-.*cert", option.key)
        if is_meant and (volume := server.volume_of(option.value or "")):
            return next(
                (
                    string(each, "secret", "secretName")
                    for each in maps(pod.spec, "volumes")
                    if each.get("name") == volume
                ),
                "",
            )
    return ""


def _wrong_name(served: Served, name: str) -> tuple[str, str] | None:
    fix = f"set `tlsConfig.serverName` to {served.names[0] if served.names else 'a name in its `dnsNames`'}"
    if not name and not dig(served.by.data, "spec", "ipAddresses"):
        return f"it has no serverName, and the pod's address is not in the certificate of {served.by}", fix
    spellings = {name.lower().rstrip("."), "*." + name.lower().rstrip(".").partition(".")[2]}
    if name and spellings.isdisjoint(each.lower() for each in served.names):
        return f"its serverName, {name}, is not in the certificate of {served.by}", fix
    return None
