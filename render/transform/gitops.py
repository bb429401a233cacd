"""Saying to Argo CD and Flux what a chart says only to Helm."""

from render.fields import ensure_map, string
from render.kube.document import Document

FLUX_MAY_RECREATE = "kustomize.toolkit.fluxcd.io/force"
_FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune"
_ARGO_OPTIONS = "argocd.argoproj.io/sync-options"
HELM_ON_INSTALL = {"pre-install", "post-install", "crd-install"}
HELM_ON_UPGRADE = {"pre-upgrade", "post-upgrade"}
ARGO_ON_SYNC = {"presync", "sync", "postsync"}


def hook_events(document: Document) -> set[str]:
    """In Helm's or Argo CD's words. Empty for an object that is no hook."""
    named = document.identity.hook or string(document.annotations, "argocd.argoproj.io/hook")
    return set(named.lower().replace(",", " ").split())


def for_any_tool(documents: list[Document]) -> tuple[list[Document], list[str]]:
    """A chart's objects, as they can be applied all at once and more than once; and notes on those left out."""
    ordinary = {each.identity._replace(namespace="") for each in documents if each.kind != "CustomResourceDefinition"}
    kept, notes = [], []
    for document in documents:
        hooks = document.identity.hook
        if hooks and hook_events(document).isdisjoint(HELM_ON_INSTALL | HELM_ON_UPGRADE):
            notes.append(f"{document} is left out, since Helm runs it only on {hooks}")
            continue
        if hooks and document.identity._replace(hook="", namespace="") in ordinary and _has_a_twin(document, documents):
            notes.append(f"the hook {document} is left out, since the chart has an ordinary object of that name")
            continue
        if hooks and document.kind in ("Job", "Pod") and not document.is_encrypted:
            ensure_map(document.data, "metadata", "annotations").setdefault(FLUX_MAY_RECREATE, "enabled")
        if _helm_keeps(document):
            keep(document)
        kept.append(document)
    return kept, notes


def _has_a_twin(hook: Document, documents: list[Document]) -> bool:
    twins = (
        each
        for each in documents
        if each.identity._replace(namespace=hook.namespace) == hook.identity._replace(hook="")
    )
    return any(not each.namespace or not hook.namespace or each.namespace == hook.namespace for each in twins)


def _helm_keeps(document: Document) -> bool:
    return string(document.annotations, "helm.sh/resource-policy").strip().lower() == "keep"


def is_kept(document: Document) -> bool:
    """Whether it is marked so, for any of the three tools."""
    notes = document.annotations
    return (
        _helm_keeps(document) or notes.get(_FLUX_PRUNE) == "disabled" or "Prune=false" in string(notes, _ARGO_OPTIONS)
    )


def keep(document: Document) -> None:
    """Neither tool will prune it, or delete it with its app."""
    if document.is_encrypted:
        return
    notes = ensure_map(document.metadata, "annotations")
    options = [each.strip() for each in string(notes, _ARGO_OPTIONS).split(",") if each.strip()]
    given = {each.partition("=")[0] for each in options}
    notes[_ARGO_OPTIONS] = ",".join([*options, *(f"{name}=false" for name in ("Prune", "Delete") if name not in given)])
    notes.setdefault(_FLUX_PRUNE, "disabled")
