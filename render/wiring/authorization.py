"""What a kube-rbac-proxy asks about a caller, and the paths on which that lets every account through."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING

from render import settings
from render.errors import RenderError
from render.fields import Map, mapping, maps, string
from render.kube import ignition
from render.kube.document import Document
from render.wiring.access import EVERYWHERE, URL, Right
from render.wiring.containers import Container
from render.wiring.pods import Pod, Subject

if TYPE_CHECKING:
    from render.wiring.links import Scrape
    from render.wiring.model import Wiring

# The URLs that every ServiceAccount may `get`. A `*` stands for any text, as in RBAC.
_EVERYONES_PATHS = (
    # system:discovery, system:public-info-viewer and system:service-account-issuer-discovery.
    "/api /api/* /apis /apis/* /healthz /livez /readyz /openapi /openapi/* /version /version/"
    " /.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks /openid/v1/jwks/"
    # OpenShift adds these.
    " / /healthz/ /version/* /oapi /oapi/* /osapi /osapi/ /swaggerapi /swaggerapi/* /swagger.json /.well-known/*"
).split()


def is_everyones(path: str) -> bool:
    return any(path.startswith(each[:-1]) if each.endswith("*") else path == each for each in _EVERYONES_PATHS)


def open_to_any_account(wiring: Wiring, pod: Pod, proxy: Container, paths: Iterable[str]) -> str:
    """The first of these paths that the proxy serves to any account's token. Empty if there is none."""
    for path in paths:
        if is_everyones(path) and proxy.serves(path) and resource_asked_about(wiring, pod, proxy) == {}:
            return path
    return ""


def account_of(wiring: Wiring, scrape: Scrape) -> Subject | None:
    """The ServiceAccount whose token a monitor sends, if the token's Secret is in the input."""
    endpoint, namespace = scrape.endpoint, wiring.namespace_of(scrape.monitor.document)
    name = string(endpoint, "authorization", "credentials", "name") or string(endpoint, "bearerTokenSecret", "name")
    secret = wiring.find("Secret", name, namespace)
    account = string(secret.annotations, "kubernetes.io/service-account.name") if secret else ""
    return Subject("ServiceAccount", namespace, account) if account else None


def is_turned_away(wiring: Wiring, account: Subject, asked: Map, url: str) -> bool:
    """Whether the roles in the input deny what a proxy asks about: these `resourceAttributes`, or else the URL."""
    if not asked:
        return wiring.access.allows(account, Right("get", URL, url)) is False and not is_everyones(url)
    resource = "/".join(filter(None, (string(asked, "resource"), string(asked, "subresource"))))
    right = Right("get", string(asked, "apiGroup"), resource, string(asked, "name"))
    return wiring.access.allows(account, right, string(asked, "namespace") or EVERYWHERE) is False


def resource_asked_about(wiring: Wiring, pod: Pod, proxy: Container) -> Map | None:
    """A proxy's `resourceAttributes`. Empty if it asks about the URL instead; None if the files do not show."""
    if not proxy.flag("config-file"):
        return {}
    config = _config_of(wiring, pod, proxy)
    return None if config is None else mapping(config, "authorization", "resourceAttributes")


def _config_of(wiring: Wiring, pod: Pod, proxy: Container) -> Map | None:
    path = proxy.flag("config-file")
    volume = next((each for each in maps(pod.spec, "volumes") if each.get("name") == proxy.volume_of(path)), {})
    mount = next((each for each in maps(proxy.data, "volumeMounts") if each.get("mountPath") == path), {})
    file = string(mount, "subPath") or posixpath.basename(path)
    for kind, field, name_key in (("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")):
        key = next((string(item, "key") for item in maps(volume, field, "items") if item.get("path") == file), file)
        found = wiring.find(kind, string(volume, field, name_key), pod.namespace)
        if found and (text := _text_of(found, key)):
            try:
                config, _ = settings.load(text, "")
            except RenderError:
                return None
            return config
    return None


def _text_of(document: Document, key: str) -> str:
    if document.kind == "ConfigMap":
        return string(document.data, "data", key)
    decoded = ignition.decode("data:;base64," + string(document.data, "data", key))
    return string(document.data, "stringData", key) or decoded or ""
