"""What the proxy may ask the API server, and writing roles and bindings."""

from itertools import count

from render.fields import Map, canonical, clone, dig, maps, strings
from render.kube import names, olm
from render.protect.editing.editor import Editor, base_name
from render.protect.plan import PortPlan
from render.wiring import Pod
from render.wiring.access import RBAC, REVIEW_RULES, REVIEWS, Right


def grant_reviews(editor: Editor, plan: PortPlan) -> None:
    pod, adopted = plan.port.pod, plan.port.adopted
    if adopted and adopted.flag("kubeconfig"):
        return
    account = pod.subject._replace(namespace=pod.namespace or ("" if "${" in plan.namespace else plan.namespace))
    if all(editor.wiring.access.allows(account, Right("create", *review)) for review in REVIEWS):
        return
    if pod.account == "default":
        editor.note(pod, "it runs as the account `default`, so every such pod in its namespace may now create reviews")
    if pod.is_in_bundle:
        _grant_in_bundle(editor, pod, pod.account, REVIEW_RULES)
        return
    name = role_name(editor, plan, "auth-proxy", REVIEW_RULES)
    if role := editor.wiring.find("ClusterRole", name):
        role.data["rules"] = clone(REVIEW_RULES)
    else:
        create_role(editor, plan, name, REVIEW_RULES)
    _bind(editor, plan, name, "auth-proxy", {"name": pod.account, "namespace": plan.namespace})


def _grant_in_bundle(editor: Editor, pod: Pod, account: str, rules: list[Map]) -> None:
    editor.log(pod.document, f"added to the clusterPermissions of {account}")
    olm.grant(pod.document, account, rules)
    editor.wiring.access.add(pod.document)


def rule_key(rule: Map) -> str:
    """Text that is equal for rules which grant the same."""
    return canonical({key: sorted(strings(rule, key)) for key in rule})


def role_name(editor: Editor, plan: PortPlan, purpose: str, rules: list[Map]) -> str:
    """The name for a ClusterRole: one that is free, or that of a role which has only rules from among these."""

    def holds_other(name: str) -> bool:
        found = editor.wiring.find("ClusterRole", name)
        if found is None:
            return False
        held = set(map(rule_key, maps(found.data, "rules")))
        return not held or not held <= set(map(rule_key, rules))

    return names.free(_cluster_wide_name(plan), purpose, holds_other)


def create_role(editor: Editor, plan: PortPlan, name: str, rules: list[Map]) -> str:
    editor.create(plan.port.pod, f"{RBAC}/v1", "ClusterRole", name, {"rules": clone(rules)}, namespace="")
    return name


def namespace_asked_about(plan: PortPlan) -> str:
    return plan.guard.attributes.namespace if plan.guard.attributes else ""


def bind_scraper(editor: Editor, plan: PortPlan, role: str, account: str, namespace: str) -> None:
    if namespace or plan.namespace:
        subject = {"name": account, "namespace": namespace or plan.namespace}
        _bind(editor, plan, role, "scraper", subject, within=namespace_asked_about(plan))
    else:
        _grant_in_bundle(editor, plan.port.pod, account, [plan.guard.rule or {}])


def _bind(editor: Editor, plan: PortPlan, role: str, purpose: str, account: Map, within: str = "") -> None:
    kind = "RoleBinding" if within else "ClusterRoleBinding"
    name = names.free(_cluster_wide_name(plan), purpose, lambda name: editor.wiring.find(kind, name, within))
    body = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", **account}],
    }
    editor.create(plan.port.pod, f"{RBAC}/v1", kind, name, body, namespace=within)


def narrow_earlier_bindings(editor: Editor, plan: PortPlan, role: str) -> None:
    """A scraper that an earlier run bound in every namespace needs only the one that the proxy asks about."""
    within = namespace_asked_about(plan)
    if not within or not plan.port.adopted:
        return
    for number in count(1):
        name = names.fit(_cluster_wide_name(plan), "scraper" if number == 1 else f"scraper-{number}")
        if not (binding := editor.wiring.find("ClusterRoleBinding", name)):
            return
        if binding.kind == "ClusterRoleBinding" and dig(binding.data, "roleRef", "name") == role:
            editor.log(binding, f"is now a RoleBinding in {within}; delete the old binding from the cluster")
            metadata = {**binding.metadata, "namespace": within}
            binding.replace({**binding.data, "kind": "RoleBinding", "metadata": metadata})


def _cluster_wide_name(plan: PortPlan) -> str:
    """`account.namespace`. No namespace holds a dot, so no two pairs give one name."""
    pod = plan.port.pod
    owner = base_name(pod) if pod.account == "default" else pod.account
    return ".".join(names.slug(part) if "${" in part else part for part in (owner, plan.namespace) if part)
