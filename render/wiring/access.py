"""What a ServiceAccount may do, as far as the roles and bindings in the input show."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from render.fields import Map, maps, string, strings
from render.kube.document import Document
from render.kube.placeholders import assume_defaults, is_unknown
from render.wiring.pods import known_namespace

REVIEWS = (("authentication.k8s.io", "tokenreviews"), ("authorization.k8s.io", "subjectaccessreviews"))

REVIEW_RULES = [{"apiGroups": [group], "resources": [name], "verbs": ["create"]} for group, name in REVIEWS]
_WORKLOAD_ADMIN = [{"apiGroups": ["", "apps", "batch"], "resources": ["*"], "verbs": ["*"]}]
_BUILT_IN_ROLES: dict[str, list[Map]] = {
    "cluster-admin": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}],
    "system:auth-delegator": REVIEW_RULES,
    "admin": _WORKLOAD_ADMIN,
    "edit": _WORKLOAD_ADMIN,
    "view": [],
}
_ANYONE = "*"


class Grant(NamedTuple):
    binding: Document
    namespace: str
    """The account's namespace, as the binding has it. Empty for any."""


class Access:
    def __init__(self) -> None:
        self._roles: dict[tuple[str, str, str], Document] = {}
        self._grants: dict[str, dict[str, list[Grant]]] = defaultdict(dict)

        # Many workloads may share one account. More roles and bindings never take a right away.
        self._answers: dict[tuple[object, ...], bool | None] = {}
        self._granted: set[tuple[object, ...]] = set()

    def add(self, document: Document) -> None:
        self._granted.update(question for question, answer in self._answers.items() if answer)
        self._answers.clear()
        if document.kind in ("Role", "ClusterRole"):
            self._roles[self._role_key(document.kind, document, document.name)] = document
            return
        for subject in maps(document.data, "subjects"):
            name, namespace = string(subject, "name"), assume_defaults(str(string(subject, "namespace")))
            if subject.get("kind") == "User" and name.startswith("system:serviceaccount:"):
                namespace, _, name = name.removeprefix("system:serviceaccount:").partition(":")
            elif subject.get("kind") == "Group" and _holds_accounts(name):
                namespace, name = name.partition("accounts:")[2], _ANYONE
            elif subject.get("kind") != "ServiceAccount":
                continue
            elif not namespace and document.kind == "RoleBinding":
                namespace = known_namespace(document)
            key = "" if is_unknown(namespace) else namespace
            self._grants[name].setdefault(key, []).append(Grant(document, namespace))

    @staticmethod
    def _role_key(kind: str, near: Document, name: str) -> tuple[str, str, str]:
        return kind, near.namespace if kind == "Role" else "", name

    def grants(self, account: str, namespace: str) -> list[Grant]:
        by_namespace = self._grants.get(account, {})
        keys = (namespace, "") if namespace else by_namespace
        return [grant for key in keys for grant in by_namespace.get(key, ())]

    def is_bound(self, account: str, namespace: str) -> bool:
        by_namespace = self._grants.get(account, {})
        return namespace in by_namespace or "" in by_namespace if namespace else bool(by_namespace)

    def allows(
        self, account: str, namespace: str, verb: str, group: str, resource: str, *, cluster_wide: bool = True
    ) -> bool | None:
        """None when the answer lies in a role that the input does not hold."""
        question = account, namespace, verb, group, resource, cluster_wide
        if question in self._granted:
            return True
        if question not in self._answers:
            self._answers[question] = self._answer(*question)
        return self._answers[question]

    def _answer(
        self, account: str, namespace: str, verb: str, group: str, resource: str, cluster_wide: bool
    ) -> bool | None:
        answer: bool | None = False
        for binding, _ in self.grants(account, namespace) + self.grants(_ANYONE, namespace):
            if cluster_wide and binding.kind != "ClusterRoleBinding":
                continue
            name = string(binding.data, "roleRef", "name")
            role = self._roles.get(self._role_key(string(binding.data, "roleRef", "kind"), binding, name))
            rules = maps(role.data, "rules") if role else _BUILT_IN_ROLES.get(name)
            if any(_covers(rule, verb, group, resource) for rule in rules or ()):
                return True
            if rules is None or (role and "aggregationRule" in role.data):
                answer = None
        return answer


def _covers(rule: Map, verb: str, group: str, resource: str) -> bool:
    for field, word in (("resources", resource), ("apiGroups", group), ("verbs", verb)):
        allowed = strings(rule, field)
        if word not in allowed and "*" not in allowed:
            return False
    return not rule.get("resourceNames")


def _holds_accounts(group: str) -> bool:
    return group in ("system:authenticated", "system:serviceaccounts") or group.startswith("system:serviceaccounts:")
