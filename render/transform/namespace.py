"""Moving a release to a namespace: which objects go, and which stay."""

import re
from collections.abc import Collection

from render.fields import ensure_map, mapping, string
from render.kube.document import Document
from render.kube.schema.shapes import Schemas
from render.kube.workloads import templates
from render.transform.moved import Moved

_GRANTS = ("Role", "RoleBinding")
_CLUSTER_WIDE = "sealedsecrets.bitnami.com/cluster-wide"
_SYSTEM = ("kube-system", "kube-public", "kube-node-lease")
_LOOKS_CLUSTER_SCOPED = re.compile(r"^(Cluster|Global)[A-Z]|Clusterwide")


def move(
    documents: list[Document],
    namespace: str,
    placed: Collection[Document] = (),
    cluster_scoped: Collection[str] = (),
    others: Collection[Document] = (),
) -> list[str]:
    """Edit the documents, and return notes on what the files could not settle.

    `placed` objects were told the namespace when they were made; they only get it where they have none.
    The CRDs among `others` tell the scope of kinds too.
    """
    namespaced, notes = _namespaced(documents, cluster_scoped, others)
    movable = [each for each in namespaced if each not in placed]
    homes = _homes(movable)
    runs_in = (_runs_in(movable) or homes) | (homes & {"system"})
    moved = Moved(namespace)
    staying = set()
    for document in namespaced:
        old = document.namespace
        is_at_home = old in (runs_in if document.kind in _GRANTS else homes)
        if document.is_encrypted:
            if old != namespace:
                notes.append(f"{document} is encrypted, so it cannot be moved to {namespace}; encrypt it again there")
        elif old and (document in placed or not is_at_home or _is_fixed(document)):
            staying.add(old)
        elif old != namespace:
            _require_movable(document, namespace)
            moved.record(document)
            ensure_map(document.data, "metadata")["namespace"] = namespace

    declared = [each for each in documents if each.kind == "Namespace" and not each.group and each not in placed]
    for document in declared:
        if document.name in homes or (len(declared) == 1 and document.name not in staying):
            ensure_map(document.data, "metadata")["name"] = namespace
    for document in documents:
        notes += [] if document.is_encrypted else moved.follow(document)
    return list(dict.fromkeys(notes))


def _namespaced(
    documents: list[Document], cluster_scoped: Collection[str], others: Collection[Document]
) -> tuple[list[Document], list[str]]:
    schemas = Schemas(each for each in (others or documents) if each.kind == "CustomResourceDefinition")
    namespaced, notes = [], []
    for document in documents:
        answer = False if document.kind in cluster_scoped else schemas.is_namespaced(document)
        if answer is None:
            answer = bool(document.namespace) or not _LOOKS_CLUSTER_SCOPED.search(document.kind)
            if not document.namespace:
                notes.append(_unknown_scope(document, answer))
        if answer:
            namespaced.append(document)
    return namespaced, notes


def _unknown_scope(document: Document, got_namespace: bool) -> str:
    cause = f"{document}: the scope of {document.kind} is unknown without its CRD"
    if got_namespace:
        return f"{cause}, so it got the namespace; if it is cluster-scoped, list the kind under `clusterScoped`"
    return f"{cause}, and by its name it was taken for cluster-scoped; if it is not, give the object any namespace"


def _runs_in(documents: list[Document]) -> set[str]:
    """The namespaces of the workloads. For one that has none, its account's. Empty if that does not settle it."""
    accounts = {each.name: each.namespace for each in documents if each.kind == "ServiceAccount" and each.namespace}
    found = {
        each.namespace or accounts.get(string(template, "spec", "serviceAccountName"), "")
        for each in documents
        for template, _ in templates(each)
    }
    return set() if "" in found else found


def _homes(documents: list[Document]) -> set[str]:
    """The namespaces in which the release lives, unlike those where it is only granted something."""
    runs_in = _runs_in(documents)
    guests = (*_GRANTS, "ServiceAccount") if runs_in else _GRANTS
    residents = [each for each in documents if each.kind not in guests] or documents
    homes = runs_in | {each.namespace for each in residents if each.namespace not in _SYSTEM}
    homes |= {each.namespace for each in residents if each.kind == "ServiceAccount" or any(templates(each))}
    if any(not each.namespace for each in documents):  # Kubebuilder writes `system` for "wherever this goes".
        homes |= {"system"}
    return homes or {each.namespace for each in residents}


def _require_movable(document: Document, namespace: str) -> None:
    """A SealedSecret is encrypted for one namespace, unless it says otherwise."""
    if document.kind != "SealedSecret":
        return
    template = mapping(document.data, "spec", "template", "metadata")
    sealed_for = document.namespace or string(template, "namespace")
    is_cluster_wide = "true" in (string(each, "annotations", _CLUSTER_WIDE) for each in (document.metadata, template))
    if sealed_for not in ("", namespace) and not is_cluster_wide:
        fix = f"seal it again with `kubeseal --namespace {namespace}`, or give its source `namespace: {sealed_for}`"
        raise document.error(f"it is sealed for {sealed_for}, and could not be unsealed in {namespace}", fix)


def _is_fixed(document: Document) -> bool:
    """A binding of a role that Kubernetes itself keeps in kube-system."""
    role = string(document.data, "roleRef", "name")
    return document.namespace == "kube-system" and role == "extension-apiserver-authentication-reader"
