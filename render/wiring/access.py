"""Who may do what, as far as the roles and bindings in the input show. The checks and `diff` both ask here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from render.fields import Map, mapping, maps, string, strings
from render.kube import olm
from render.kube.document import Document
from render.kube.placeholders import assume_defaults, is_unknown
from render.kube.selectors import describe_selector, matches
from render.wiring.pods import Subject, known_namespace

RBAC = "rbac.authorization.k8s.io"
REVIEWS = (("authentication.k8s.io", "tokenreviews"), ("authorization.k8s.io", "subjectaccessreviews"))
REVIEW_RULES = [{"apiGroups": [group], "resources": [name], "verbs": ["create"]} for group, name in REVIEWS]

# Of the roles that every cluster has, the rules that our questions depend on.
_RUNS_WORKLOADS = [
    {"apiGroups": [""], "resources": ["pods", "services"], "verbs": ["*"]},
    {"apiGroups": ["apps"], "resources": ["deployments", "statefulsets", "daemonsets"], "verbs": ["*"]},
]
_BUILT_IN_RULES: dict[str, list[Map]] = {
    "cluster-admin": [{"apiGroups": ["*"], "resources": ["*"], "nonResourceURLs": ["*"], "verbs": ["*"]}],
    "system:auth-delegator": REVIEW_RULES,
    "admin": _RUNS_WORKLOADS,
    "edit": _RUNS_WORKLOADS,
    "view": [],
}
# The aggregated ones, and the ends of the `aggregate-to-` labels that lead into each. The last is OpenShift's.
BUILT_IN_AGGREGATES = {
    "admin": ("admin", "edit", "view"),
    "edit": ("edit", "view"),
    "view": ("view",),
    "cluster-reader": ("cluster-reader", "view"),
}

EVERYWHERE = "*"
URL = "(url)"


class Right(NamedTuple):
    verb: str
    group: str
    """`URL` if `resource` is one."""
    resource: str
    name: str = ""


class Role(NamedTuple):
    rules: list[Map]
    """Those in the input, the aggregated ones included."""
    outside: list[str]
    """In words, what else it has from the cluster."""
    known: list[Map]
    """What we know of that."""
    is_complete: bool


class Grant(NamedTuple):
    binding: Document
    where: str
    """A namespace, or `EVERYWHERE`."""
    account_namespace: str
    """As the binding writes it."""


class Access:
    def __init__(self, documents: Iterable[Document] = (), namespace: str = "") -> None:
        """`namespace` is where objects that have none will go."""
        self._namespace = namespace
        self._roles: dict[tuple[str, str], Document] = {}
        """By namespace, which for a ClusterRole is `EVERYWHERE`, and name."""
        self._aggregated: dict[str, Role] = {}
        self.grants: dict[Subject, list[Grant]] = defaultdict(list)
        self._accounts: dict[str, dict[Subject, None]] = defaultdict(dict)
        for document in documents:
            self.add(document)

    def add(self, document: Document) -> None:
        if document.kind == olm.KIND:
            for made in olm.rbac(document):
                self.add(made)
        if document.group != RBAC:
            return
        where = EVERYWHERE if document.kind.startswith("Cluster") else known_namespace(document) or self._namespace
        if document.kind.endswith("Role"):
            self._roles[where, document.name] = document
            self._aggregated.clear()
        for written in maps(document.data, "subjects"):
            subject = _subject(written, "" if where == EVERYWHERE else where)
            known = subject._replace(namespace="") if is_unknown(subject.namespace) else subject
            self.grants[known].append(Grant(document, where, subject.namespace))
            if known.kind == "ServiceAccount":
                self._accounts[known.name][known] = None

    def grants_of(self, subject: Subject) -> list[Grant]:
        """Its own bindings, without those of its groups. An account with no namespace may be in any."""
        spellings: Iterable[Subject] = {subject: None, subject._replace(namespace=""): None}
        if subject.kind == "ServiceAccount" and not subject.namespace:
            spellings = self._accounts.get(subject.name, ())
        return [grant for each in spellings for grant in self.grants.get(each, ())]

    def roles_of(self, subject: Subject, where: str | None) -> Iterator[Role]:
        """Those that hold in a namespace, or `EVERYWHERE`; with None, those that hold anywhere."""
        groups = ["system:authenticated"]
        if subject.kind == "ServiceAccount":
            groups += ["system:serviceaccounts", f"system:serviceaccounts:{subject.namespace}"]
        for holder in (subject, *(Subject("Group", "", name) for name in groups)):
            for grant in self.grants_of(holder):
                if where is None or grant.where in (where, EVERYWHERE):
                    yield self.role_of(grant)

    def allows(self, subject: Subject, right: Right, where: str | None = EVERYWHERE) -> bool | None:
        """None when the answer lies in a role that the input does not hold."""
        answer: bool | None = False
        for role in self.roles_of(subject, where):
            if any(covers(rule, right) for rule in (*role.rules, *role.known)):
                return True
            if not role.is_complete:
                answer = None
        return answer

    def role_of(self, grant: Grant) -> Role:
        kind, name = (string(grant.binding.data, "roleRef", field) for field in ("kind", "name"))
        if kind != "Role":
            return self.cluster_role(name)
        if role := self._roles.get((grant.where, name)) or self._roles.get(("", name)):
            return Role(maps(role.data, "rules"), [], [], is_complete=True)
        return Role([], [f"the Role {name}"], [], is_complete=False)

    def cluster_role(self, name: str) -> Role:
        role = self._roles.get((EVERYWHERE, name))
        if role and "aggregationRule" not in role.data:
            return Role(maps(role.data, "rules"), [], [], is_complete=True)
        if name not in self._aggregated:
            if role:
                rules, outside = self._gather(maps(role.data, "aggregationRule", "clusterRoleSelectors"))
                self._aggregated[name] = Role(rules, outside, [], is_complete=False)
            else:
                labels = (f"{RBAC}/aggregate-to-{each}" for each in BUILT_IN_AGGREGATES.get(name, ()))
                rules, _ = self._gather([{"matchLabels": {label: "true"}} for label in labels])
                known = _BUILT_IN_RULES.get(name)
                self._aggregated[name] = Role(rules, [f"the ClusterRole {name}"], known or [], known is not None)
        return self._aggregated[name]

    def _gather(self, selectors: list[Map]) -> tuple[list[Map], list[str]]:
        """As the server does: an aggregated role has the rules of those that it selects, in place of its own."""
        rules: list[Map] = []
        outside, seen, pending = [], set(), list(selectors)
        while pending:
            selector = pending.pop(0)
            roles = (role for (where, _), role in self._roles.items() if where == EVERYWHERE)
            selected = [role for role in roles if matches(selector, role.labels)]
            keys = mapping(selector, "matchLabels")
            if not selected or not keys or any(key.startswith((RBAC, "kubernetes.io/")) for key in keys):
                outside.append(f"the cluster's ClusterRoles with {describe_selector(selector) or 'any labels'}")
            for role in selected:
                if role not in seen and "aggregationRule" in role.data:
                    pending += maps(role.data, "aggregationRule", "clusterRoleSelectors")
                elif role not in seen:
                    rules += maps(role.data, "rules")
                seen.add(role)
        return rules, outside


def _subject(written: Map, binding_namespace: str) -> Subject:
    kind, name = string(written, "kind"), string(written, "name")
    if kind == "User" and name.startswith("system:serviceaccount:"):
        namespace, _, name = name.removeprefix("system:serviceaccount:").partition(":")
        return Subject("ServiceAccount", namespace, name)
    if kind == "ServiceAccount":
        return Subject(kind, assume_defaults(str(string(written, "namespace"))) or binding_namespace, name)
    return Subject(kind, "", name)


def covers(rule: Map, right: Right) -> bool:
    verbs = strings(rule, "verbs")
    if right.verb not in verbs and "*" not in verbs:
        return False
    if right.group == URL:
        urls = strings(rule, "nonResourceURLs")
        return any(url == right.resource or (url.endswith("*") and right.resource.startswith(url[:-1])) for url in urls)
    _, slash, subresource = right.resource.partition("/")
    has_resource = not {right.resource, "*", f"*{slash}{subresource}"}.isdisjoint(strings(rule, "resources"))
    has_name = not rule.get("resourceNames") or right.name in strings(rule, "resourceNames")
    return has_resource and has_name and not {right.group, "*"}.isdisjoint(strings(rule, "apiGroups"))
