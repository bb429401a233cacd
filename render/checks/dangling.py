"""The check on references from one object to another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from render.checks.base import Problem, error_if
from render.errors import closest
from render.fields import mapping, maps, string
from render.kube import olm
from render.kube.document import Document
from render.kube.placeholders import is_unknown
from render.kube.references import Reference, ReferenceRule, references
from render.kube.selectors import may_share_namespace
from render.wiring import Wiring

_TWINS = {
    "Role": "ClusterRole",
    "ClusterRole": "Role",
    "Issuer": "ClusterIssuer",
    "ClusterIssuer": "Issuer",
    "Deployment": "StatefulSet",
    "StatefulSet": "Deployment",
}
_GLOBAL_KINDS = ("ClusterRole", "ClusterIssuer")
_IN_EVERY_CLUSTER = (
    r"default|kubernetes|kube-root-ca\.crt|admin|edit|view|cluster-admin|system:.*|extension-apiserver-.*"
)
# Controllers add keys to an object that has one of these in an annotation's or a label's name.
_FILLED_LATER = (
    "inject-cabundle",
    "inject-trusted-cabundle",
    "service-account.name",
    "replicate-from",
    "reflects",
    "autogenerate",
)
_CALL_BY_SERVICE_PORT = ("Ingress", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService")
_MAY_FILL = ("Service", "Certificate")
_SHORTEST_MISSPELT = 4
_MOST_CANDIDATES = 200


def reference_dangling(wiring: Wiring) -> Iterator[Problem]:
    """An object names a key, a port or another object that the input just fails to have.

    A key that a Secret or ConfigMap lacks is an error, and so is a port that a Service lacks. An object
    that is not in the input may be in the cluster, so it is reported only if the input has one that was
    evidently meant: in another namespace, or under a very like name.
    """
    asking = (each for each in wiring.documents if each not in wiring.own_work or each.kind in _MAY_FILL)
    found = [each for document in asking for each in references(document, quickly=True)]
    inventory = _Inventory(wiring, found)
    for reference in found:
        if reference.rule.use == "fills" or reference.holder.get("optional") is True:
            continue
        if any(map(is_unknown, (reference.name, reference.namespace))):
            continue
        if target := inventory.target_of(reference):
            yield from _missing_parts(reference, target, inventory)
        elif not inventory.is_filled(reference) and (problem := _near_miss(reference, inventory)):
            yield problem


class _Candidate(Struct, frozen=True):
    kind: str
    name: str
    namespace: str
    document: Document


class _Inventory:
    """What the input has or will make, and what is named by what."""

    def __init__(self, wiring: Wiring, found: list[Reference]) -> None:
        self.wiring, self._references = wiring, found
        self._made_by_olm = {name: each for each in wiring.by_kind[olm.KIND] for name in olm.accounts(each)}
        self._filled: dict[str, list[Reference]] = defaultdict(list)
        for each in found:
            if each.rule.use == "fills":
                self._filled[each.name].append(each)

    def namespace_of(self, reference: Reference) -> str:
        return "" if reference.kind in _GLOBAL_KINDS else self.wiring.namespace_meant(reference)

    def target_of(self, reference: Reference) -> Document | None:
        if reference.kind == "ServiceAccount" and reference.name in self._made_by_olm:
            return self._made_by_olm[reference.name]
        return self.wiring.find(reference.kind, reference.name, self.namespace_of(reference))

    def is_filled(self, reference: Reference) -> bool:
        fillers = self._filled.get(reference.name, ()) if reference.kind == "Secret" else ()
        return any(may_share_namespace(self.namespace_of(each), self.namespace_of(reference)) for each in fillers)

    def is_named_likewise(self, candidate: _Candidate, rule: ReferenceRule) -> bool:
        """Whether a field like this one names the candidate, so that it is not left over."""
        namespaces = self._named.get((rule, candidate.kind, candidate.name), ())
        return any(may_share_namespace(each, candidate.namespace) for each in namespaces)

    @cached_property
    def _named(self) -> dict[tuple[ReferenceRule, str, str], set[str]]:
        named = defaultdict(set)
        for each in self._references:
            named[each.rule, each.kind, each.name].add(self.namespace_of(each))
        return named

    @cached_property
    def candidates(self) -> dict[str, list[_Candidate]]:
        wiring, by_kind = self.wiring, defaultdict(list)
        wanted = {each.kind for each in self._references}
        for document in (each for each in wiring.documents if each.kind in wanted or each.kind in _TWINS):
            namespace = "" if document.kind in _GLOBAL_KINDS else wiring.namespace_of(document)
            by_kind[document.kind].append(_Candidate(document.kind, document.name, namespace, document))
        for each in (each for fillers in self._filled.values() for each in fillers):
            by_kind["Secret"].append(_Candidate("Secret", each.name, self.namespace_of(each), each.document))
        by_kind["ServiceAccount"] += [
            _Candidate("ServiceAccount", name, "", each) for name, each in self._made_by_olm.items()
        ]
        return by_kind


def _missing_parts(reference: Reference, target: Document, inventory: _Inventory) -> Iterator[Problem]:
    if reference.rule.keys and not inventory.is_filled(reference) and (keys := _settled_keys(target)):
        for key in reference.keys:
            if key not in keys and not is_unknown(key):
                # A Secret's keys are not offered, since a mistyped one may hold its value.
                meant = closest(key, (each for each in keys if re.fullmatch(r"[-\w.]+", each)), 0.7)
                fix = f"did you mean {meant!r}?" if meant else "add the key, or mark the reference `optional`"
                yield Problem(reference.document, f"wants the key `{key}`, which {target} lacks", fix, reference.path)
    if reference.kind == "Service" and reference.document.kind in _CALL_BY_SERVICE_PORT:
        ports = [each for port in maps(target.data, "spec", "ports") for each in (port.get("port"), port.get("name"))]
        if (
            ports
            and reference.port not in (None, "use-annotation")
            and reference.port not in ports
            and "${" not in str((ports, reference.port))
        ):
            has = ", ".join(map(str, filter(None, ports)))
            message = f"calls port {reference.port}, which {target} lacks"
            yield Problem(reference.document, message, f"use one of: {has}", reference.path, "warning")


def _settled_keys(target: Document) -> set[str]:
    """Empty for an object that something else is to fill."""
    marks = [*target.annotations, *target.labels]
    keys = {key for field in ("data", "stringData", "binaryData") for key in mapping(target.data, field)}
    is_filled_later = (
        target.identity.hook or any(mark.endswith(_FILLED_LATER) for mark in marks) or any(map(is_unknown, keys))
    )
    return set() if is_filled_later else keys


def _near_miss(reference: Reference, inventory: _Inventory) -> Problem | None:
    if not (inventory.candidates.get(reference.kind) or reference.kind in _TWINS):
        return None
    if re.fullmatch(_IN_EVERY_CLUSTER, reference.name) or string(reference.holder, "kind") in ("User", "Group"):
        return None
    if (
        reference.document.kind == "Ingress"
        and reference.kind == "Secret"
        and "cert-manager.io/" in str(reference.document.annotations)
    ):
        return None  # cert-manager makes it.
    namespace, kind, name = inventory.namespace_of(reference), reference.kind, reference.name
    says = f"names the {kind} {f'{namespace}/' if namespace else ''}{name}, which is not in the input"
    path = (*reference.path, reference.rule.name)

    def is_left_over(candidate: _Candidate) -> bool:
        return not inventory.is_named_likewise(candidate, reference.rule)

    candidates = inventory.candidates.get(kind, [])[:_MOST_CANDIDATES]
    twins = inventory.candidates.get(_TWINS.get(kind, ""), [])[:_MOST_CANDIDATES]
    for each in (*candidates, *twins):
        # Kubebuilder writes `system` for a namespace that kustomize is to fill in.
        if each.name == name and (is_left_over(each) or reference.namespace == "system"):
            fix = "correct the namespace" if each.kind == kind else f"did you mean the {each.kind}?"
            is_certain = each.kind == kind and reference.rule.qualified
            return Problem(reference.document, f"{says}; {each.document} is", fix, path, error_if(is_certain))
    for each in (each for each in candidates if may_share_namespace(each.namespace, namespace)):
        if _is_one_letter_off(name, each.name) or (_differs_by_an_affix(name, each.name) and is_left_over(each)):
            return Problem(reference.document, says, f"did you mean {each.name!r}?", path, "warning")
    return None


def _is_one_letter_off(name: str, other: str) -> bool:
    """Siblings do not count: `web-1` beside `web-2`, or `db-ro` beside `db-rw`."""
    longest = max(len(name), len(other))
    if abs(len(name) - len(other)) > 1 or longest < _SHORTEST_MISSPELT or _stem(name) == _stem(other):
        return False
    return closest(name, [other], 1 - 1.01 / longest) is not None


def _stem(name: str) -> str:
    return re.sub(r"\d|(?<=-)\w\w?$", "", name)


def _differs_by_an_affix(name: str, other: str) -> bool:
    """kustomize and Helm add a prefix or `-sa` to a name, and may miss a field that refers to it."""
    shorter, longer = sorted((name, other), key=len)
    return longer.endswith(f"-{shorter}") or longer == f"{shorter}-sa"
