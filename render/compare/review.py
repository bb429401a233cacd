"""A project against itself at another git revision, led by what a release reviewer looks for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from render.compare import extra, permissions
from render.compare.differences import Difference, compare
from render.compare.masks import Mask
from render.image.reference import repository_of
from render.image.visitor import in_use
from render.kube.document import Document
from render.manifests.result import Result
from render.wiring import Wiring
from render.wiring.apps import App
from render.wiring.endpoints import exposures
from render.wiring.matrix import matrix


class Review(Struct):
    target: str
    recreate: list[str] = field(default_factory=list)
    permissions: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    ports: list[str] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


class Side(Struct, frozen=True):
    result: Result
    apps: Sequence[App] = ()


def of_manifests(before: list[Document], after: list[Document], masks: list[Mask]) -> Review:
    differences = compare(before, after, masks)
    refused: dict[str, list[str]] = defaultdict(list)
    for each in differences:
        if each.immutable:
            refused[each.subject].append(each.path)
    recreate = [
        f"! {subject}, since the server will refuse to change {', '.join(paths)}" for subject, paths in refused.items()
    ]
    touches_rbac = any(each.kind in permissions.KINDS for each in differences)
    return Review("", recreate, permissions.gained(before, after) if touches_rbac else [], differences=differences)


def review(target: str, before: Side, after: Side, masks: list[Mask]) -> Review:
    old, new = before.result, after.result
    was, now = Wiring(old.documents, apps=before.apps), Wiring(new.documents, apps=after.apps)
    found = of_manifests(old.documents, new.documents, masks)
    return replace(
        found,
        target=target,
        images=_images(set(in_use(old.documents)), set(in_use(new.documents))),
        ports=_signed(_host_ports(was), _host_ports(now), "closed", "opened"),
        metrics=_signed(_open_metrics(was), _open_metrics(now), "closed", "opened"),
        findings=_signed(_findings(old), _findings(new), "gone", "new"),
        differences=found.differences + _in_extra_files(old, new, masks),
    )


def _in_extra_files(old: Result, new: Result, masks: list[Mask]) -> list[Difference]:
    before, after = extra.files_of(old), extra.files_of(new)
    differences = []
    for path in sorted({*before, *after}):
        if before.get(path) != after.get(path):
            was, now = (extra.as_documents(path, side[path]) if path in side else [] for side in (before, after))
            for each in compare(was, now, masks):
                differences.append(
                    each if each.kind == extra.FILE_KIND else replace(each, name=f"{each.name} (in {path})")
                )
    return differences


def _open_metrics(wiring: Wiring) -> Iterator[str]:
    for pod in wiring.pods:
        yield from (f"port {each.port} of {pod}" for each in exposures(wiring, pod) if each.state == "open")


def _signed(old: Iterable[str], new: Iterable[str], gone: str, added: str) -> list[str]:
    old, new = dict.fromkeys(old), dict.fromkeys(new)
    return [f"- {gone} {line}" for line in old if line not in new] + [
        f"+ {added} {line}" for line in new if line not in old
    ]


def _images(old: set[str], new: set[str]) -> list[str]:
    added, lines = sorted(new - old), []
    for image in sorted(old - new):
        successor = next((each for each in added if repository_of(each) == repository_of(image)), None)
        lines.append(f"! {image} -> {successor}" if successor else f"- {image}")
        added = [each for each in added if each != successor]
    return lines + [f"+ {image}" for image in added]


def _host_ports(wiring: Wiring) -> Iterator[str]:
    for row in matrix(wiring):
        yield f"{row.port}/{row.protocol} on {row.node_group} nodes ({row.pod or row.service})"


def _findings(result: Result) -> Iterator[str]:
    return (f"{each.severity} {each.check}: {each.subject}" for each in result.findings)
