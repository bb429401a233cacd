"""Who may do something after a change that they could not do before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import product

from msgspec import Struct

from render.fields import Map, mapping, maps, string, strings
from render.kube import olm
from render.kube.document import Document
from render.kube.selectors import matches

KINDS = ("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", olm.KIND)
_EVERYWHERE = "*"
_AGGREGATE_TO = "/aggregate-to-"
_ROLE, _URL = "(role)", "(url)"


class _Right(Struct, frozen=True):
    verb: str
    group: str
    """Or `_URL`; or `_ROLE`, for all that a role which is not in the input allows."""
    resource: str
    name: str
    where: str


def gained(before: list[Document], after: list[Document]) -> list[str]:
    old, new = _rights(before), _rights(after, {(each.kind, each.name) for each in before})
    lines = []
    for who, rights in new.items():
        verbs: dict[tuple[str, str], list[str]] = defaultdict(list)
        for right in rights:
            if not any(wider in old.get(who, ()) for wider in _covering(right)):
                verbs[_object_of(right), right.where].append(right.verb)
        objects: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (what, where), found in verbs.items():
            objects["do anything to" if "*" in found else ", ".join(found), where].append(what)
        lines += [
            f"+ {who} may now {does} {', '.join(whats)}{_place(where)}" for (does, where), whats in objects.items()
        ]
    return lines


def _covering(right: _Right) -> Iterator[_Right]:
    """The rights that include this one."""
    yield from (_Right("act as", _ROLE, "ClusterRole cluster-admin", "", where) for where in (right.where, _EVERYWHERE))
    resources = [right.resource, "*", "*/" + right.resource.partition("/")[2]]
    if right.group == _URL:
        resources += [right.resource[:end] + "*" for end in range(len(right.resource) + 1)]
    groups = [right.group] if right.group == _URL else [right.group, "*"]
    for parts in product([right.verb, "*"], groups, resources, [right.name, ""], [right.where, _EVERYWHERE]):
        yield _Right(*parts)


def _object_of(right: _Right) -> str:
    if right.group == _ROLE:
        return f"the {right.resource}"
    if right.group == _URL:
        return f"the URL {right.resource}"
    resource, slash, part = right.resource.partition("/")
    what = f"{resource}.{right.group}{slash}{part}" if right.group else right.resource
    return ("everything" if what == "*.*" else what) + (f" named {right.name}" if right.name else "")


def _place(where: str) -> str:
    return " cluster-wide" if where == _EVERYWHERE else f" in {where or 'the namespace of the release'}"


def _rights(documents: list[Document], gone: Container[tuple[str, str]] = ()) -> dict[str, dict[_Right, None]]:
    found = [each for each in documents if each.group == "rbac.authorization.k8s.io"]
    found += [made for each in documents if each.kind == olm.KIND for made in olm.rbac(each)]
    cluster_roles = [each for each in found if each.kind == "ClusterRole"]
    roles = {(each.kind, each.namespace if each.kind == "Role" else "", each.name): each for each in found}
    rights: dict[str, dict[_Right, None]] = defaultdict(dict)
    for binding in (each for each in found if each.kind.endswith("Binding")):
        kind, name = string(binding.data, "roleRef", "kind"), string(binding.data, "roleRef", "name")
        where = binding.namespace if binding.kind == "RoleBinding" else _EVERYWHERE
        role = roles.get((kind, binding.namespace if kind == "Role" else "", name)) or roles.get((kind, "", name))
        if not role and (kind, name) in gone:
            continue
        granted = (
            list(_of_role(role, cluster_roles, where))
            if role
            else [_Right("act as", _ROLE, f"{kind} {name}", "", where)]
        )
        for subject in maps(binding.data, "subjects"):
            rights[_who(subject, binding)].update(dict.fromkeys(granted))
    for role in cluster_roles:
        for label in (key for key, value in role.labels.items() if _AGGREGATE_TO in key and value == "true"):
            who = f"whoever has the ClusterRole {label.partition(_AGGREGATE_TO)[2]}"
            rights[who].update(dict.fromkeys(_of_role(role, cluster_roles, "their namespaces")))
    return rights


def _who(subject: Map, binding: Document) -> str:
    kind, name = string(subject, "kind"), string(subject, "name")
    namespace = (string(subject, "namespace") or binding.namespace) if kind == "ServiceAccount" else ""
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


def _of_role(role: Document, cluster_roles: list[Document], where: str) -> Iterator[_Right]:
    parts, pending = {role: None}, [role]
    while pending:
        for selector in maps(mapping(pending.pop().data, "aggregationRule"), "clusterRoleSelectors"):
            more = [each for each in cluster_roles if each not in parts and matches(selector, each.labels)]
            parts |= dict.fromkeys(more)
            pending += more
    for rule in (rule for part in parts for rule in maps(part.data, "rules")):
        verbs, names = strings(rule, "verbs"), strings(rule, "resourceNames") or [""]
        for group, resource, name, verb in product(
            strings(rule, "apiGroups"), strings(rule, "resources"), names, verbs
        ):
            yield _Right(verb, group, resource, name, where)
        for url, verb in product(strings(rule, "nonResourceURLs") if where == _EVERYWHERE else (), verbs):
            yield _Right(verb, _URL, url, "", where)
