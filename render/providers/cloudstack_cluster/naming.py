"""Naming the templates, which cannot be changed in place."""

from hashlib import sha256

from render.fields import canonical, everything, string
from render.kube.document import Document
from render.yamlio.scalars import plain

TEMPLATE_KINDS = ("CloudStackMachineTemplate", "KubeadmConfigTemplate")
Names = dict[tuple[str, str], str]
"""New names, by kind and present name."""


def by_content(documents: list[Document]) -> Names:
    names = {}
    for document in (each for each in documents if each.kind in TEMPLATE_KINDS):
        content = canonical(plain([document.data.get("spec"), document.annotations])).encode()
        names[document.kind, document.name] = f"{document.name.rpartition('-')[0]}-{sha256(content).hexdigest()[:8]}"
    return names


def rename(documents: list[Document], names: Names) -> None:
    for document in (each for each in documents if each.group.endswith("cluster.x-k8s.io")):
        if name := names.get((document.kind, document.name)):
            document.metadata["name"] = name
        for holder, key in everything(document.data.get("spec")):
            if name := names.get((string(holder[key], "kind"), string(holder[key], "name")), ""):
                holder[key]["name"] = name
