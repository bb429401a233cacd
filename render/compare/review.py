"""A project against itself at another git revision, led by what a release reviewer looks for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from render.compare.differences import Difference, compare
from render.compare.masks import Mask
from render.image.reference import repository_of
from render.image.visitor import in_use
from render.manifests.result import Result
from render.wiring import Wiring
from render.wiring.matrix import matrix


class Review(Struct):
    target: str
    images: list[str] = field(default_factory=list)
    ports: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


def review(target: str, before: Result, after: Result, masks: list[Mask]) -> Review:
    images = _images(*(set(in_use(side.documents)) for side in (before, after)))
    ports = _signed(_host_ports(before), _host_ports(after), "closed", "opened")
    findings = _signed(_findings(before), _findings(after), "gone", "new")
    return Review(target, images, ports, findings, compare(before.documents, after.documents, masks))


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


def _host_ports(result: Result) -> Iterator[str]:
    for row in matrix(Wiring(result.documents)):
        yield f"{row.port}/{row.protocol} on {row.node_group} nodes ({row.pod or row.service})"


def _findings(result: Result) -> Iterator[str]:
    return (f"{each.severity} {each.check}: {each.subject}" for each in result.findings)
