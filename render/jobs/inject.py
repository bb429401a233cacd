"""Adding proxies to manifests that already exist, as a filter, a Helm post-renderer or a KRM function."""

from __future__ import annotations

import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import field, to_builtins

from render import checks, settings
from render.errors import RenderError
from render.fields import FieldPath, Map, dig, sequence, string
from render.findings import Finding
from render.image import bundle
from render.image.mirrors import Mirrors
from render.kube import stream
from render.kube.document import Document
from render.manifests import inputs, krm
from render.manifests.result import Result
from render.protect import Entry, Protect, accept_open_ports, protect
from render.system.files import PathLike, read_text
from render.yamlio.source import Source
from render.yamlio.split import load_all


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
    documents, resource_list = _read(manifests)
    if resource_list:
        locate = settings.within(resource_list.source.position, "functionConfig", "spec")
        request = request.over(_request(dig(resource_list.data, "functionConfig", "spec"), locate, Path()))
    if not request.entries:
        fix = "give --protect [KIND/]NAME[:PORT], --config FILE, or a functionConfig with spec.protect"
        raise RenderError("nothing says which port to protect", fix)

    before = [document.copy() for document in documents]
    release, mirrors = bundle.load(request.bundle), Mirrors(request.mirrors or {})
    protected = protect(documents, request.final_entries(), lambda: release, request.namespace)
    if request.mirrors:
        mirrors.apply(protected.documents, release)

    waivers = [checks.Waiver(text) for text in request.waive]
    check = partial(checks.run, waivers=waivers, namespace=protected.namespace, report_unused=False)
    if findings := accept_open_ports(check(protected.documents), protected):
        findings = _introduced(findings, check(before))
    write = partial(resource_list.answer, findings) if resource_list else partial(stream.to_yaml, keep_layout=True)
    return Result(protected.documents, findings, protected.changes, protected.notes + mirrors.notes(), write=write)


def _read(manifests: inputs.Manifests) -> tuple[list[Document], krm.ResourceList | None]:
    items = list(inputs.each(manifests))
    if len(items) == 1 and isinstance(items[0], str | Path) and not os.path.isdir(items[0]):
        items = [inputs.Text(read_text(items[0]), str(items[0]))]
    resource_list = krm.read(items[0]) if len(items) == 1 else None
    return resource_list.documents() if resource_list else inputs.read(items), resource_list


def _introduced(after: list[Finding], before: list[Finding]) -> list[Finding]:
    """A finding's wording may shift with the ports, so one that is gone makes room for one of its check and object."""

    def exact(finding: Finding) -> tuple[str, ...]:
        return finding.check, finding.severity, finding.subject, finding.message

    unchanged = set(map(exact, after)) & set(map(exact, before))
    room = Counter(exact(each)[:3] for each in before if exact(each) not in unchanged)
    introduced = []
    for finding in (each for each in after if exact(each) not in unchanged):
        room[exact(finding)[:3]] -= 1
        if room[exact(finding)[:3]] < 0:
            introduced.append(finding)
    return introduced
