"""What the proxy may ask the API server, and the role that lets a scraper through."""

from __future__ import annotations

import msgspec

from render.fields import Map, canonical, clone, maps, strings
from render.image.bundle import PROXY_IMAGE
from render.kube import names, olm
from render.protect.editing.editor import Editor, base_name
from render.protect.editing.sidecar import Proxy
from render.protect.plan import Plan
from render.wiring import Pod
from render.wiring.access import REVIEW_RULES, REVIEWS
from render.yamlio.writer import dump

_RBAC = "rbac.authorization.k8s.io"
_CONFIG_FOLDER = "/etc/kube-rbac-proxy"


def grant_reviews(editor: Editor, plan: Plan) -> None:
    pod, adopted = plan.port.pod, plan.port.adopted
    if adopted and adopted.flag("kubeconfig"):
        return
    namespace = pod.namespace or ("" if "${" in plan.namespace else plan.namespace)
    if all(editor.wiring.access.allows(pod.account, namespace, "create", *review) for review in REVIEWS):
        return
    if pod.account == "default":
        editor.note(pod, "it runs as the account `default`, so every such pod in its namespace may now create reviews")
    if pod.is_in_bundle:
        _grant_in_bundle(editor, pod, pod.account, REVIEW_RULES)
    else:
        bind(editor, plan, role(editor, plan, "auth-proxy", REVIEW_RULES), pod.account, "auth-proxy")


def _grant_in_bundle(editor: Editor, pod: Pod, account: str, rules: list[Map]) -> None:
    editor.log(pod.document, f"added to the clusterPermissions of {account}")
    olm.grant(pod.document, account, rules)
    for made in olm.rbac(pod.document):
        editor.wiring.access.add(made)


def configure_authorization(editor: Editor, plan: Plan, proxy: Proxy) -> None:
    pod, attributes = plan.port.pod, plan.port.settings.resource_attributes
    if not attributes:
        return
    data = {"config-file.yaml": dump({"authorization": {"resourceAttributes": msgspec.to_builtins(attributes)}})}

    def holds_other(name: str) -> bool:
        found = editor.wiring.find("ConfigMap", name, pod.namespace)
        return found is not None and found.data.get("data") != data

    name = names.free(base_name(pod), PROXY_IMAGE, holds_other)
    if not editor.wiring.find("ConfigMap", name, pod.namespace):
        editor.create(pod, "v1", "ConfigMap", name, {"data": data})
    proxy.mount("config", _CONFIG_FOLDER, {"configMap": {"name": name}})
    proxy.set_flag("--config-file", f"{_CONFIG_FOLDER}/config-file.yaml")


def rules_key(rules: list[Map]) -> str:
    """Text that is equal for rules which grant the same."""
    return canonical([{key: sorted(strings(rule, key)) for key in rule} for rule in rules])


def role(editor: Editor, plan: Plan, purpose: str, rules: list[Map]) -> str:
    """The name of a ClusterRole with these rules, which is added if it is not there."""

    def holds_other(name: str) -> bool:
        found = editor.wiring.find("ClusterRole", name)
        return found is not None and rules_key(maps(found.data, "rules")) != rules_key(rules)

    name = names.free(_cluster_wide_name(plan), purpose, holds_other)
    if not editor.wiring.find("ClusterRole", name):
        editor.create(plan.port.pod, f"{_RBAC}/v1", "ClusterRole", name, {"rules": clone(rules)}, namespace="")
    return name


def bind(editor: Editor, plan: Plan, role: str, account: str, purpose: str, namespace: str = "") -> None:
    if not (namespace or plan.namespace):
        _grant_in_bundle(editor, plan.port.pod, account, [plan.access or {}])
        return
    name = names.free(_cluster_wide_name(plan), purpose, lambda name: editor.wiring.find("ClusterRoleBinding", name))
    body = {
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace or plan.namespace}],
    }
    editor.create(plan.port.pod, f"{_RBAC}/v1", "ClusterRoleBinding", name, body, namespace="")


def _cluster_wide_name(plan: Plan) -> str:
    """`account.namespace`. No namespace holds a dot, so no two pairs give one name."""
    pod = plan.port.pod
    owner = base_name(pod) if pod.account == "default" else pod.account
    return ".".join(names.slug(part) if "${" in part else part for part in (owner, plan.namespace) if part)
