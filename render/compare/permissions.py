"""Who may do something after a change that they could not do before."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from render.fields import Map, string, strings
from render.kube import olm
from render.kube.document import Document
from render.wiring.access import BUILT_IN_AGGREGATES, EVERYWHERE, URL, Access, Right, Role, covers

KINDS = ("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", olm.KIND)
_ANYTHING = Right("*", "*", "*")


def gained(before: list[Document], after: list[Document]) -> list[str]:
    old, new = Access(before), Access(after)
    removed = {(each.kind, each.name) for each in before} - {(each.kind, each.name) for each in after}
    lines: list[str] = []
    for subject, grants in new.grants.items():
        by_place = defaultdict(list)
        for grant in grants:
            if tuple(string(grant.binding.data, "roleRef", field) for field in ("kind", "name")) not in removed:
                by_place[grant.where].append(new.role_of(grant))
        for where, roles in by_place.items():
            place = "cluster-wide" if where == EVERYWHERE else f"in {where or 'the namespace of the release'}"
            gains = _gains(list(old.roles_of(subject, where)), roles, has_urls=where == EVERYWHERE)
            lines += (f"+ {subject} may now {gain} {place}" for gain in gains)

    # Whoever holds a built-in role is not in the input. A gain is named under the least of those that get it.
    for name, labels in BUILT_IN_AGGREGATES.items():
        had = [old.cluster_role(name), *map(new.cluster_role, labels[1:])]
        gains = _gains(had, [new.cluster_role(name)], has_urls=False)
        lines += (f"+ whoever has the ClusterRole {name} may now {gain} in their namespaces" for gain in gains)
    return lines


def _gains(had: list[Role], has: list[Role], has_urls: bool) -> Iterator[str]:
    old_rules = [rule for role in had for rule in (*role.rules, *role.known)]
    new_rules = [rule for role in has for rule in role.rules if rule not in old_rules]
    verbs: dict[str, list[str]] = defaultdict(list)
    for right in dict.fromkeys(right for rule in new_rules for right in _rights_in(rule, has_urls)):
        if not any(covers(rule, right) for rule in old_rules):
            verbs[_object_of(right)].append(right.verb)
    if not any(covers(rule, _ANYTHING) for rule in old_rules):
        old_outside = {each for role in had for each in role.outside}
        verbs |= {each: ["act as"] for role in has for each in role.outside if each not in old_outside}

    objects = defaultdict(list)
    for what, found in verbs.items():
        objects["do anything to" if "*" in found else ", ".join(found)].append(what)
    return (f"{does} {', '.join(whats)}" for does, whats in objects.items())


def _rights_in(rule: Map, has_urls: bool) -> Iterator[Right]:
    verbs, names = strings(rule, "verbs"), strings(rule, "resourceNames") or [""]
    for group, resource, name, verb in product(strings(rule, "apiGroups"), strings(rule, "resources"), names, verbs):
        yield Right(verb, group, resource, name)
    if has_urls:
        yield from (Right(verb, URL, url) for url, verb in product(strings(rule, "nonResourceURLs"), verbs))


def _object_of(right: Right) -> str:
    if right.group == URL:
        return f"the URL {right.resource}"
    resource, slash, part = right.resource.partition("/")
    what = f"{resource}.{right.group}{slash}{part}" if right.group else right.resource
    return ("everything" if what == "*.*" else what) + (f" named {right.name}" if right.name else "")
