"""Moving objects to a namespace, together with the references to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from render.fields import ensure_map, string
from render.kube.document import Document
from render.kube.schema import Schemas
from render.kube.workloads import templates

Moved = dict[tuple[str, str], set[str]]
"""For a kind and a name, the namespaces that such objects came from."""

_WEBHOOK = "webhooks.*.clientConfig.service"
_CA_FROM = "cert-manager.io/inject-ca-from"
# Kind, the path to a map with `name` and `namespace`, and the kind that it names.
_REFERENCES = (
    ("RoleBinding", "subjects.*", "ServiceAccount"),
    ("ClusterRoleBinding", "subjects.*", "ServiceAccount"),
    ("MutatingWebhookConfiguration", _WEBHOOK, "Service"),
    ("ValidatingWebhookConfiguration", _WEBHOOK, "Service"),
    ("CustomResourceDefinition", "spec.conversion.webhook.clientConfig.service", "Service"),
    ("APIService", "spec.service", "Service"),
    ("PersistentVolume", "spec.claimRef", "PersistentVolumeClaim"),
)
# Kind, and the path to a string that is a namespace or a Service's DNS name.
_NAMES = (
    ("Certificate", "spec.dnsNames.*"),
    ("Certificate", "spec.commonName"),
    ("ServiceMonitor", "spec.namespaceSelector.matchNames.*"),
    ("ServiceMonitor", "spec.endpoints.*.tlsConfig.serverName"),
    ("PodMonitor", "spec.namespaceSelector.matchNames.*"),
    ("PodMonitor", "spec.podMetricsEndpoints.*.tlsConfig.serverName"),
)
_SERVICE_NAME = re.compile(r"((?:[\w*-]+\.)??([\w-]+)\.)([\w-]+)(\.svc(?:\..*)?|)")


def move(documents: list[Document], namespace: str, placed: Collection[Document] = ()) -> None:
    """`placed` objects were told the namespace when they were made; they only get it where they have none."""
    schemas = Schemas(each for each in documents if each.kind == "CustomResourceDefinition")
    moved: Moved = {}
    for document in documents:
        old = document.namespace
        if document.kind == "Namespace" and document not in placed and document.name != namespace:
            ensure_map(document.edit(), "metadata")["name"] = namespace
        elif (
            schemas.is_namespaced(document)
            and old != namespace
            and not (old and (document in placed or _must_stay(document)))
        ):
            ensure_map(document.edit(), "metadata")["namespace"] = namespace
            moved.setdefault((document.kind, document.name), set()).add(old)
            for template, _ in templates(document):
                account = string(template, "spec", "serviceAccountName") or "default"
                moved.setdefault(("ServiceAccount", account), set()).add(old)
    left = {old for olds in moved.values() for old in olds} - {""}
    for document in documents if moved else ():
        _follow(document, namespace, moved, left)


def _must_stay(document: Document) -> bool:
    """A binding of a role that Kubernetes itself keeps in kube-system."""
    return (
        document.namespace == "kube-system"
        and string(document.data, "roleRef", "name") == "extension-apiserver-authentication-reader"
    )


def _follow(document: Document, namespace: str, moved: Moved, left: set[str]) -> None:
    def came_from(kind: str, name: str, old: str) -> bool:
        olds = moved.get((kind, name), ())
        # An object that had no namespace is referred to as in `default`, or in Kubebuilder's `system`.
        return bool(olds) and (old in olds or not old or ("" in olds and old in ("default", "system")))

    def rename(text: str) -> str:
        if (found := _SERVICE_NAME.fullmatch(text)) and came_from("Service", found[2], found[3]):
            return found[1] + namespace + found[4]
        return namespace if text in left else text

    def edit(holder: Any, key: str | int, change: Callable[[str], str]) -> None:
        old = string(holder, key)
        if (new := change(old)) != old:
            document.edit()
            holder[key] = new

    old, _, name = string(document.annotations, _CA_FROM).partition("/")
    if name and came_from("Certificate", name, old):
        document.edit()
        edit(document.annotations, _CA_FROM, lambda _: f"{namespace}/{name}")
    if document.deferred and "clientConfig" not in document.source.text:
        return
    for kind, path, target in _REFERENCES:
        for holder, key in _find(document.data, path.split(".")) if kind == document.kind else ():
            reference = holder[key]
            fits = isinstance(reference, dict) and reference.get("kind", target) == target
            if fits and came_from(target, string(reference, "name"), string(reference, "namespace")):
                edit(reference, "namespace", lambda _: namespace)
    for kind, path in _NAMES:
        for holder, key in _find(document.data, path.split(".")) if kind == document.kind else ():
            edit(holder, key, rename)


def _find(node: Any, path: list[str]) -> Iterator[tuple[Any, Any]]:
    """The holder and key of each value at a path, where `*` stands for the items of a list."""
    keys: Any = range(len(node)) if isinstance(node, list) and path[0] == "*" else ()
    if isinstance(node, dict) and path[0] in node:
        keys = path[:1]
    for key in keys:
        yield from _find(node[key], path[1:]) if path[1:] else [(node, key)]
