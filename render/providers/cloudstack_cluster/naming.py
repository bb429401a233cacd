"""Naming the templates, which cannot be changed in place, by a hash of their content."""

from hashlib import sha256

from render.fields import canonical, everything, string
from render.kube.document import Document
from render.yamlio.scalars import plain

_KINDS = ("CloudStackMachineTemplate", "KubeadmConfigTemplate")


def by_content(ours: set[tuple[str, str]], documents: list[Document]) -> list[Document]:
    """`ours` are the provider's objects, by kind and name. This comes last, so that patches count as content."""
    renamed = {}
    for document in documents:
        if document.kind in _KINDS and (document.kind, document.name) in ours:
            content = canonical(plain([document.data.get("spec"), document.annotations])).encode()
            name = f"{document.name.rpartition('-')[0]}-{sha256(content).hexdigest()[:8]}"
            renamed[document.kind, document.name] = document.metadata["name"] = name
    for document in (each for each in documents if each.group.endswith("cluster.x-k8s.io")):
        for holder, key in everything(document.data.get("spec")):
            if name := renamed.get((string(holder[key], "kind"), string(holder[key], "name")), ""):
                holder[key]["name"] = name
    return documents
