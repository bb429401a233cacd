"""The proxy's serving certificate, its client CA, and how a scraper comes to trust it."""

from __future__ import annotations

from render.fields import Map, ensure_map, maps, string
from render.kube import names
from render.kube.selectors import may_share_namespace
from render.protect import sidecar
from render.protect.move import Move
from render.wiring import SERVING_CERT, SERVING_CERT_SPELLINGS

_FOLDER = "/etc/tls/private"
_CLIENT_CA_FOLDER = "/etc/tls/client"
_SERVICE_CA = "/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt"


def provide(move: Move) -> None:
    mode = move.entry.tls
    if mode == "openshift":
        move.certificate = _from_service_ca(move)
    elif mode == "cert-manager":
        move.certificate = _from_cert_manager(move)
    else:
        move.certificate = mode.partition("secret:")[2]
    if move.certificate and move.certificate != _mounted_secret(move):
        sidecar.add_mount(move, "tls", _FOLDER, {"secret": {"secretName": move.certificate}})
        sidecar.set_flag(move, "--tls-cert-file", f"{_FOLDER}/tls.crt")
        sidecar.set_flag(move, "--tls-private-key-file", f"{_FOLDER}/tls.key")
    if move.entry.client_ca:
        kind, _, rest = move.entry.client_ca.partition(":")
        name, _, key = rest.partition("/")
        source = {"secret": {"secretName": name}} if kind == "secret" else {"configMap": {"name": name}}
        sidecar.add_mount(move, "client-ca", _CLIENT_CA_FOLDER, source)
        sidecar.set_flag(move, "--client-ca-file", f"{_CLIENT_CA_FOLDER}/{key or 'ca.crt'}")


def scraper_settings(move: Move, monitor_kind: str, monitor_namespace: str) -> Map:
    """A monitor's `tlsConfig`. It verifies the certificate wherever the CA can be named from there."""
    if move.entry.tls == "openshift" and monitor_kind == "ServiceMonitor":
        trust: Map = {"caFile": _SERVICE_CA}
    elif move.entry.tls == "openshift":
        trust = {"ca": {"configMap": {"name": "openshift-service-ca.crt", "key": "service-ca.crt"}}}
    elif move.entry.tls == "cert-manager" and may_share_namespace(monitor_namespace, move.pod.namespace):
        trust = {"ca": {"secret": {"name": move.certificate, "key": "ca.crt"}}}
    else:
        return {"insecureSkipVerify": True}
    return {**trust, "serverName": _server_name(move)}


def _server_name(move: Move) -> str:
    assert move.service
    return f"{move.service.service.document.name}.{move.namespace}.svc"


def _mounted_secret(move: Move) -> str:
    """The Secret from which an adopted proxy takes its certificate."""
    proxy = move.adopted
    volume = proxy and proxy.flag("tls-cert-file") and proxy.volume_of(proxy.flag("tls-cert-file"))
    found = (
        string(each, "secret", "secretName")
        for each in maps(move.pod.spec, "volumes")
        if volume and each.get("name") == volume
    )
    return next(found, "")


def _from_service_ca(move: Move) -> str:
    assert move.service
    service = move.service.service.document
    if claimed := next(filter(None, (string(service.annotations, key) for key in SERVING_CERT_SPELLINGS)), None):
        return claimed
    secret = _free_secret(move, service.name)
    move.edit(f"asks the service CA for a certificate in {secret}", service)
    ensure_map(service.data, "metadata", "annotations")[SERVING_CERT] = secret
    return secret


def _from_cert_manager(move: Move) -> str:
    assert move.service
    if mounted := _mounted_secret(move):
        certificates = move.wiring.by_kind["Certificate"]
        if any(
            string(each.data, "spec", "secretName") == mounted
            and may_share_namespace(move.wiring.namespace_of(each), move.pod.namespace)
            for each in certificates
        ):
            return mounted
    if shared := move.run.certificates.get(move.service.service):  # One Service, one name, one certificate.
        return shared
    kind, _, issuer = move.entry.issuer.rpartition("/")
    if not issuer:
        issuer = move.free_name("Issuer", "metrics")
        move.create("cert-manager.io/v1", "Issuer", issuer, {"spec": {"selfSigned": {}}})
    secret, host = _free_secret(move, move.service.service.document.name), _server_name(move)
    spec = {
        "secretName": secret,
        "dnsNames": [host, f"{host}.cluster.local"],
        "issuerRef": {"kind": kind or "Issuer", "name": issuer},
    }
    move.create("cert-manager.io/v1", "Certificate", move.free_name("Certificate", "metrics"), {"spec": spec})
    move.run.certificates[move.service.service] = secret
    return secret


def _free_secret(move: Move, base: str) -> str:
    """A Secret name that nothing defines, claims or mounts."""
    secrets, namespace = move.run.secrets, move.pod.namespace
    name = names.free(base, "tls", lambda name: secrets[name] & {namespace, ""} if namespace else secrets[name])
    secrets[name].add(namespace)
    return name
