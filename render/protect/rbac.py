"""What the proxy may ask the API server, and the role that lets a scraper through."""

from __future__ import annotations

import msgspec

from render.fields import Map, clone, maps, string, strings
from render.kube import names
from render.protect import sidecar
from render.protect.move import Move
from render.wiring.access import REVIEW_RULES, REVIEWS
from render.yamlio.writer import dump

_RBAC = "rbac.authorization.k8s.io"
_CONFIG_FOLDER = "/etc/kube-rbac-proxy"


def grant_reviews(move: Move) -> None:
    if move.adopted and move.adopted.flag("kubeconfig"):
        return
    account, namespace = move.pod.account, move.namespace
    if all(
        move.wiring.access.allows(account, move.pod.namespace or _settled(namespace), "create", *review)
        for review in REVIEWS
    ):
        return
    if account == "default":
        move.note("it runs as the account `default`, so every such pod in its namespace may now create reviews")
    bind(move, _role(move, "auth-proxy", clone(REVIEW_RULES)), account, "auth-proxy")


def _settled(namespace: str) -> str:
    return "" if "${" in namespace else namespace


def reader_role(move: Move) -> str:
    """The name of a ClusterRole that lets its holder through this proxy, added if there is none."""
    if attributes := move.entry.resource_attributes:
        resource = "/".join(filter(None, (attributes.resource, attributes.subresource)))
        named = {"resourceNames": [attributes.name]} if attributes.name else {}
        rule: Map = {"apiGroups": [attributes.api_group], "resources": [resource], **named, "verbs": ["get"]}
    else:
        scrapes = (each for each in move.wiring.scrapes[move.pod] if each.port == move.listen_port)
        paths = {move.metrics_path, *(string(each.endpoint, "path") for each in scrapes)}
        rule = {"nonResourceURLs": sorted({"/metrics", *paths} - {""}), "verbs": ["get"]}
    if move.adopted:  # A release with a proxy of its own usually ships the role too.
        for role in move.run.reader_roles:
            if _same_rules(maps(role.data, "rules"), [rule]):
                return role.name
    return _role(move, "metrics-reader", [rule])


def configure_authorization(move: Move) -> None:
    if not (attributes := move.entry.resource_attributes):
        return
    text = dump({"authorization": {"resourceAttributes": msgspec.to_builtins(attributes)}})
    data = {"config-file.yaml": text}

    def holds_other(name: str) -> bool:
        found = move.wiring.find("ConfigMap", name, move.pod.namespace)
        return found is not None and found.data.get("data") != data

    name = names.free(move.base_name, sidecar.NAME, holds_other)
    if not move.wiring.find("ConfigMap", name, move.pod.namespace):
        move.create("v1", "ConfigMap", name, {"data": data})
    sidecar.add_mount(move, "config", _CONFIG_FOLDER, {"configMap": {"name": name}})
    sidecar.set_flag(move, "--config-file", f"{_CONFIG_FOLDER}/config-file.yaml")


def _base_name(move: Move) -> str:
    """`account.namespace`. No namespace holds a dot, so no two pairs give one name."""
    owner = move.base_name if move.pod.account == "default" else move.pod.account
    return ".".join(names.slug(part) if "${" in part else part for part in (owner, move.namespace))


def _same_rules(ours: list[Map], theirs: list[Map]) -> bool:
    def canonical(rules: list[Map]) -> list[dict[str, list[str]]]:
        return [{key: sorted(strings(rule, key)) for key in rule} for rule in rules]

    return canonical(ours) == canonical(theirs)


def _role(move: Move, purpose: str, rules: list[Map]) -> str:
    def holds_other(name: str) -> bool:
        found = move.wiring.find("ClusterRole", name)
        return found is not None and not _same_rules(maps(found.data, "rules"), rules)

    name = names.free(_base_name(move), purpose, holds_other)
    if not move.wiring.find("ClusterRole", name):
        move.create(f"{_RBAC}/v1", "ClusterRole", name, {"rules": rules}, cluster_wide=True)
    return name


def bind(move: Move, role: str, account: str, purpose: str, namespace: str = "") -> None:
    name = names.free(_base_name(move), purpose, lambda name: move.wiring.find("ClusterRoleBinding", name))
    body = {
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace or move.namespace}],
    }
    move.create(f"{_RBAC}/v1", "ClusterRoleBinding", name, body, cluster_wide=True)
