"""Telling, among the objects that are already in the cluster, those that an earlier run of `protect` made.

They must be made again. If they counted as someone else's, the output would lack them, and a prune would delete them.
"""

import re
from collections.abc import Sequence

from render.fields import mapping, maps, string
from render.image.bundle import PROXY_IMAGE
from render.kube import names
from render.kube.document import Document
from render.kube.workloads import templates

# For each kind, what follows the workload's name in the names that we give.
_SUFFIXES = {
    "Service": "metrics",
    "ServiceMonitor": "metrics",
    "NetworkPolicy": "metrics",
    "Certificate": "metrics",
    "Issuer": "metrics",
    "ServiceAccount": "scraper",
    "Secret": "scraper",
    "ConfigMap": PROXY_IMAGE,
}
_RBAC_NAME = re.compile(r"(.+?)\.[^.]+-(?:auth-proxy|metrics-reader|scraper)")


def others(existing: Sequence[Document], documents: list[Document]) -> list[Document]:
    if not existing:
        return []
    pods = [(each, template) for each in documents for template, _ in templates(each)]
    workloads = {names.slug(each.name) for each, _ in pods}
    accounts = workloads | {string(template, "spec", "serviceAccountName") for _, template in pods}
    ours = {(kind, names.fit(name, suffix)) for name in workloads for kind, suffix in _SUFFIXES.items()}

    def is_ours(document: Document) -> bool:
        name = re.sub(r"-[0-9]+$", "", document.name)
        if "Role" in document.kind:
            return (found := _RBAC_NAME.fullmatch(name)) is not None and found[1] in accounts
        return (document.kind, name) in ours and _has_our_shape(document)

    return [each for each in existing if not is_ours(each)]


def _has_our_shape(document: Document) -> bool:
    spec = mapping(document.data, "spec")
    if document.kind == "Service":
        return [each.get("name") for each in maps(spec, "ports")] == ["https"]
    if document.kind == "ServiceMonitor":
        return [each.get("scheme") for each in maps(spec, "endpoints")] == ["https"]
    if document.kind == "NetworkPolicy":
        return bool(spec.get("ingress") and spec.get("podSelector"))
    return True
