"""Adding proxies to manifests that already exist, as a filter, a Helm post-renderer or a KRM function."""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import field, to_builtins

from render import bundle, checks, inputs, settings, stream
from render.document import Document
from render.errors import RenderError
from render.fields import FieldPath, Map, clone, dig, mapping, sequence, string
from render.files import PathLike, read_text
from render.findings import Finding
from render.protect import Entry, Protect, accept_open_ports, protect
from render.result import Result
from render.yamlio.source import Source
from render.yamlio.split import load_all
from render.yamlio.writer import dump

_RESOURCE_LIST = re.compile(r"""kind["']?\s*:\s*["']?ResourceList""")


class InjectSettings(settings.Settings):
    """What `--config` holds, and the `spec` of a KRM function's config."""

    protect: list[str | Protect] = field(default_factory=list)
    namespace: str = ""
    bundle: str = ""
    mirrors: dict[str, str] = field(default_factory=dict)
    waive: list[str] = field(default_factory=list)


class Request(NamedTuple):
    entries: list[Entry]
    namespace: str = ""
    bundle: PathLike | None = None
    mirrors: dict[str, str] | None = None
    waive: tuple[str, ...] = ()
    for_all: Map | None = None
    """Settings that are laid over every entry, wherever it came from."""

    def over(self, base: Request) -> Request:
        mirrors = {**(base.mirrors or {}), **(self.mirrors or {})}
        return Request(
            base.entries + self.entries,
            self.namespace or base.namespace,
            self.bundle or base.bundle,
            mirrors,
            base.waive + self.waive,
            self.for_all,
        )

    def final_entries(self) -> list[Entry]:
        def over(entry: Protect) -> Protect:
            return settings.convert({**to_builtins(entry), **(self.for_all or {})}, Protect)

        return [Entry(over(entry), where) for entry, where in self.entries] if self.for_all else self.entries


def read_config(path: PathLike) -> Request:
    """A map of settings, a bare list of `protect` entries, or a KRM function's config."""
    data, source = next(load_all(read_text(path), str(path), settings=True), ({}, Source("", str(path))))
    settings.refuse_duplicates(source)
    if isinstance(data, list):
        return _request({"protect": data}, lambda inner: source.position(inner[1:]), Path(path).parent)
    prefix: FieldPath = ("spec",) if string(data, "kind") else ()
    return _request(dig(data, *prefix), settings.within(source.position, *prefix), Path(path).parent)


def _request(data: Any, locate: settings.Locate, folder: Path) -> Request:
    entries = []
    for index, item in enumerate(sequence(data, "protect")):
        entry = {"workload": item} if isinstance(item, str) else item
        where = partial(locate, ("protect", index))
        entries.append(Entry(settings.convert(entry, Protect, settings.within(locate, "protect", index)), where))
    config = settings.convert(data or {}, InjectSettings, locate)
    return Request(
        entries,
        config.namespace,
        folder / config.bundle if config.bundle else None,
        config.mirrors,
        tuple(config.waive),
    )


def inject(manifests: inputs.Manifests, request: Request) -> Result:
    """The manifests with their proxies, and the findings that the input did not already have."""
    items = list(inputs.each(manifests))
    if len(items) == 1 and isinstance(items[0], str | Path) and not os.path.isdir(items[0]):
        items = [inputs.Text(read_text(items[0]), str(items[0]))]
    resource_list = _resource_list(items[0]) if len(items) == 1 else None
    if resource_list:
        data, source = resource_list
        documents = list(stream.objects(data.get("items"), source, ("items",)))
        spec = dig(data, "functionConfig", "spec")
        request = request.over(_request(spec, settings.within(source.position, "functionConfig", "spec"), Path()))
    else:
        documents = inputs.read(items)
    if not request.entries:
        raise RenderError(
            "nothing says which port to protect",
            "give --protect [KIND/]NAME[:PORT], --config FILE, or a functionConfig with spec.protect",
        )

    before = [document.copy() for document in documents]
    release = cache(partial(bundle.load, request.bundle))
    if request.bundle:
        release()
    protected = protect(documents, request.final_entries(), release, request.namespace)
    notes = protected.notes
    if request.mirrors:
        from render.transform.images import Mirrors

        mirrors = Mirrors(request.mirrors)
        mirrors.apply(protected.documents, set(release().images.values()))
        notes = notes + mirrors.notes()

    waivers = [checks.Waiver(text) for text in request.waive]
    check = partial(checks.run, waivers=waivers, namespace=protected.namespace, report_unused=False)
    findings = accept_open_ports(check(protected.documents), protected)
    findings = findings and _introduced(findings, check(before))
    write = (
        partial(_as_resource_list, resource_list[0], findings)
        if resource_list
        else partial(stream.to_yaml, keep_layout=True)
    )
    return Result(protected.documents, findings, protected.changes, notes, write=write)


def _introduced(after: list[Finding], before: list[Finding]) -> list[Finding]:
    """A finding's wording and line may shift with the ports, so findings are counted by check and object."""

    def key(finding: Finding) -> tuple[str, ...]:
        return finding.check, finding.severity, finding.subject

    unchanged = {(*key(finding), finding.message) for finding in after} & {
        (*key(finding), finding.message) for finding in before
    }
    allowance = Counter(key(finding) for finding in before if (*key(finding), finding.message) not in unchanged)
    introduced = []
    for finding in after:
        if (*key(finding), finding.message) not in unchanged:
            allowance[key(finding)] -= 1
            if allowance[key(finding)] < 0:
                introduced.append(finding)
    return introduced


def _resource_list(item: inputs.Manifest) -> tuple[Map, Source] | None:
    if isinstance(item, dict):
        found = [(item, Source("", "<objects>"))]
    elif isinstance(item, inputs.Text) and "ResourceList" in item.text and _RESOURCE_LIST.search(item.text):
        found = list(load_all(item.text, item.name))
    else:
        return None
    if len(found) == 1 and string(found[0][0], "kind") == "ResourceList":
        return clone(found[0][0]), found[0][1]
    return None


def _as_resource_list(request: Map, findings: list[Finding], documents: list[Document]) -> str:
    answer = {
        "apiVersion": request.get("apiVersion"),
        "kind": "ResourceList",
        "items": [each.data for each in documents],
    }
    if config := mapping(request, "functionConfig"):
        answer["functionConfig"] = config
    versions = {(each.kind, each.name): each.api_version for each in documents}
    results = [
        {
            "message": f"{each.message}; {each.fix} [{each.check}]",
            "severity": each.severity,
            "resourceRef": {
                "apiVersion": versions.get((each.kind, each.name), ""),
                "kind": each.kind,
                "name": each.name,
                "namespace": each.namespace,
            },
        }
        for each in findings
    ]
    return dump({**answer, "results": results} if results else answer)
