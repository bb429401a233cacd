"""An OLM ClusterServiceVersion: the Deployments and the RBAC that OLM will make from it."""

from collections.abc import Iterator

from render.fields import FieldPath, Map, clone, ensure_list, ensure_map, maps, numbered, string
from render.kube.document import Document

KIND = "ClusterServiceVersion"
NO_NAMESPACE = "placeholder"
"""What operator-sdk writes for the namespace, which OLM ignores."""

_INSTALL = ("spec", "install", "spec")
_ROLE_KINDS = {"clusterPermissions": "ClusterRole", "permissions": "Role"}


def deployments(document: Document) -> Iterator[tuple[Map, FieldPath]]:
    """Each has a `name`, and a Deployment's `spec`."""
    for index, deployment in numbered(document.data, *_INSTALL, "deployments"):
        yield deployment, (*_INSTALL, "deployments", index)


def rbac(document: Document) -> Iterator[Document]:
    """Objects like those that OLM will make. Their names are made up, as OLM's are."""
    for field, kind in _ROLE_KINDS.items():
        for index, entry in numbered(document.data, *_INSTALL, field):
            name = f"{document.name}/{field}/{index}"
            head = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
            subject = {"kind": "ServiceAccount", "name": string(entry, "serviceAccountName")}
            binding = {"roleRef": {"kind": kind, "name": name}, "subjects": [subject]}
            yield document.derive({**head, "kind": kind, "rules": maps(entry, "rules")})
            yield document.derive({**head, "kind": f"{kind}Binding", **binding})


def accounts(document: Document) -> list[str]:
    entries = (each for field in _ROLE_KINDS for each in maps(document.data, *_INSTALL, field))
    return [string(each, "serviceAccountName") for each in entries]


def rules(document: Document) -> Iterator[tuple[Map, FieldPath]]:
    for field in _ROLE_KINDS:
        for index, entry in numbered(document.data, *_INSTALL, field):
            yield from ((rule, (*_INSTALL, field, index, "rules", place)) for place, rule in numbered(entry, "rules"))


def grant(document: Document, account: str, more: list[Map]) -> None:
    entries = ensure_list(ensure_map(document.data, *_INSTALL), "clusterPermissions")
    entry = next((each for each in maps(entries) if each.get("serviceAccountName") == account), None)
    if entry is None:
        entries.append(entry := {"serviceAccountName": account})
    granted = ensure_list(entry, "rules")
    granted += [clone(rule) for rule in more if rule not in granted]


def relate_image(document: Document, name: str, image: str) -> bool:
    """Tools that mirror a bundle copy only its `relatedImages`, if it has any. Returns whether they changed."""
    related = maps(document.data, "spec", "relatedImages")
    if not related or any(each.get("image") == image for each in related):
        return False
    if earlier := next((each for each in related if each.get("name") == name), None):
        earlier["image"] = image
    else:
        document.data["spec"]["relatedImages"].append({"name": name, "image": image})
    return True
