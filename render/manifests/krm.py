"""The `ResourceList` that kustomize and kpt exchange with a function."""

import re

from msgspec import Struct

from render.fields import Map, mapping, string
from render.findings import Finding
from render.kube import stream
from render.kube.document import Document
from render.manifests.inputs import Manifest, Text
from render.yamlio.rewrite import rewrite
from render.yamlio.scalars import plain
from render.yamlio.source import Source
from render.yamlio.split import load_all
from render.yamlio.writer import dump

KIND = "ResourceList"
_MENTION = re.compile(rf"""kind["']?\s*:\s*["']?{KIND}""")


class ResourceList(Struct, frozen=True):
    data: Map
    source: Source

    def documents(self) -> list[Document]:
        return list(stream.objects(self.data.get("items"), self.source, ("items",)))

    def answer(self, findings: list[Finding], documents: list[Document]) -> str:
        answer = {"apiVersion": self.data.get("apiVersion"), "kind": KIND, "items": [each.data for each in documents]}
        if config := mapping(self.data, "functionConfig"):
            answer["functionConfig"] = config
        versions = {(each.group, each.kind): each.api_version for each in documents}
        if findings:
            answer["results"] = [_result(each, versions.get((each.group, each.kind), "")) for each in findings]
        return (self.source.text and rewrite(self.source.text, answer)) or dump(answer)  # kpt's setters are comments.


def _result(finding: Finding, api_version: str) -> Map:
    about = {"apiVersion": api_version, "kind": finding.kind, "name": finding.name, "namespace": finding.namespace}
    message = f"{finding.message}; {finding.fix} [{finding.check}]"
    return {"message": message, "severity": finding.severity, "resourceRef": about}


def read(manifest: Manifest) -> ResourceList | None:
    """None for any input but a single ResourceList."""
    if isinstance(manifest, dict) and manifest.get("kind") == KIND:
        return ResourceList(plain(manifest), Source("", "<objects>"))
    if isinstance(manifest, Text) and KIND in manifest.text and _MENTION.search(manifest.text):
        found = list(load_all(manifest.text, manifest.name))
        if len(found) == 1 and string(found[0][0], "kind") == KIND:
            return ResourceList(*found[0])
    return None
