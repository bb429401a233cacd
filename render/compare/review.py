"""A project against itself at another git revision, led by what a release reviewer looks for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from render.compare import extra, machines, permissions
from render.compare.differences import Difference, compare
from render.compare.masks import Masks
from render.image.reference import repository_of
from render.image.visitor import in_use
from render.kube.document import Document
from render.manifests.result import Result
from render.secrets import origins
from render.secrets.hiding import Secrets
from render.wiring import Wiring
from render.wiring.exposure import State
from render.wiring.matrix import matrix


class Review(Struct):
    target: str
    refused: list[str] = []
    """Changes that the server will refuse, to objects that must not be recreated."""
    recreate: list[str] = []
    machines: list[str] = []
    permissions: list[str] = []
    images: list[str] = []
    ports: list[str] = []
    metrics: list[str] = []
    findings: list[str] = []
    differences: list[Difference] = []


def of_manifests(before: list[Document], after: list[Document], masks: Masks, values: Any = None) -> Review:
    found = Review("", differences=compare(before, after, masks, values))
    paths: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in found.differences:
        if each.immutable or each.instead:
            paths[each.subject, each.instead].append(each.path)
    for (subject, instead), fields in paths.items():
        if instead:
            found.refused.append(f"! {subject}, in {', '.join(fields)}: {instead}")
        else:
            found.recreate.append(f"! {subject}, since the server will refuse to change {', '.join(fields)}")
    if found.differences:
        found.machines = machines.effects(before, after)
    if any(each.kind in permissions.KINDS for each in found.differences):
        found.permissions = permissions.gained(before, after)
    return found


def review(target: str, old: Result, new: Result, masks: Masks) -> Review:
    was, now = old.wiring, new.wiring
    found = of_manifests(old.documents, new.documents, masks, [old.values, new.values])
    images = (set(in_use(each.documents, each.wiring.images.fields)) for each in (old, new))
    lines = {
        "images": _images(*images),
        "ports": _signed(_host_ports(was), _host_ports(now), "closed", "opened"),
        "metrics": _metrics(was, now),
        "findings": _signed(_findings(old), _findings(new), "gone", "new"),
        "permissions": found.permissions,
    }
    hide = origins.finder_of(origins.decrypted([], [old.values, new.values], is_strict=False)).hidden
    safe = {field: list(map(hide, each)) for field, each in lines.items()}
    return replace(found, target=target, differences=found.differences + _in_extra_files(old, new, masks), **safe)


def _in_extra_files(old: Result, new: Result, masks: Masks) -> list[Difference]:
    before, after = extra.files_of(old), extra.files_of(new)
    differences, secrets = [], Secrets([*old.documents, *new.documents], [old.values, new.values])
    for path in sorted({*before, *after}):
        if before.get(path) != after.get(path):
            was, now = (extra.as_documents(path, side[path]) if path in side else [] for side in (before, after))
            for each in compare(was, now, masks, secrets=secrets):
                where = "" if each.kind == extra.FILE_KIND else f" (in {path})"
                differences.append(replace(each, name=each.name + where, subject=each.subject + where))
    return differences


def _metrics(was: Wiring, now: Wiring) -> list[str]:
    """A port whose state is no longer known has not been closed."""
    unknown, before = _ports_that_are("unknown", now), _ports_that_are("unknown", was)
    once_open = [each for each in _ports_that_are("open", was) if each not in unknown]
    changes = _signed(once_open, _ports_that_are("open", now), "closed", "opened")
    return changes + [f"! cannot tell who may read {each}" for each in unknown if each not in before]


def _ports_that_are(state: State, wiring: Wiring) -> dict[str, None]:
    exposures = (each for pod in wiring.own_pods for each in wiring.metrics_of(pod))
    return {f"port {each.port} of {each.pod}": None for each in exposures if each.state == state}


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
    random_names = {document.name for document in result.documents if ("name", document.name) in document.random}
    for each in result.findings:
        yield f"{each.severity} {each.check}: {each.kind if each.name in random_names else each.subject}"
