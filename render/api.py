"""The library: a function for each command. They print nothing, and raise only RenderError."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render.errors import RenderError
from render.manifests import inputs
from render.manifests.inputs import Manifests
from render.system.files import PathLike
from render.system.memory import seldom_collected

if TYPE_CHECKING:
    from render.compare.differences import Difference
    from render.compare.golden import Outcome
    from render.compare.review import Review
    from render.findings import Finding
    from render.jobs.runner import Runner, Written
    from render.manifests.result import Result
    from render.project.file import Overrides
    from render.protect.settings import Protect
    from render.wiring.matrix import Row

Names = str | Iterable[str]


@seldom_collected()
def build(
    target: str | None = None,
    *,
    project: PathLike | None = None,
    provider: str | None = None,
    bundle: PathLike | None = None,
    values: Mapping[str, Any] | None = None,
    waive: Names = (),
    offline: bool = False,
) -> Result:
    """Render one target of `project` (default: render.yaml), or a provider with no project file.

    Raises FindingsError if the wiring has errors.
    """
    from render.project.file import choose

    targets, _ = choose(project, provider, _names(target), _overrides(bundle, values, waive))
    return _runner(offline).build(targets)


@seldom_collected()
def write(
    output: PathLike,
    targets: Names = (),
    *,
    project: PathLike | None = None,
    provider: str | None = None,
    bundle: PathLike | None = None,
    values: Mapping[str, Any] | None = None,
    waive: Names = (),
    offline: bool = False,
    jobs: int = 1,
) -> list[Written]:
    """Render targets (default: all) into `output/TARGET/`. With `jobs` above 1, this process forks."""
    from render.project.file import choose

    chosen, all_names = choose(project, provider, _names(targets), _overrides(bundle, values, waive))
    return _runner(offline, jobs).write(chosen, Path(output), all_names)


@seldom_collected()
def test(
    targets: Names = (), *, project: PathLike | None = None, update: bool = False, offline: bool = False, jobs: int = 1
) -> list[Outcome]:
    """Compare targets (default: all) with their golden files; with `update`, record them."""
    from render.project.file import Overrides, Project

    loaded = Project(project)
    return _runner(offline, jobs).test(loaded, loaded.select(_names(targets), Overrides()), update)


@seldom_collected()
def review(
    base: str, targets: Names = (), *, project: PathLike | None = None, offline: bool = False, jobs: int = 1
) -> list[Review]:
    """Compare targets (default: all) with the same project at the git revision `base`."""
    from render.project.file import Overrides, Project

    return _runner(offline, jobs).review(Project(project), _names(targets), Overrides(), base)


@seldom_collected()
def inject(
    manifests: Manifests,
    protect: str | Mapping[str, Any] | Protect | Sequence[str | Mapping[str, Any] | Protect] = (),
    *,
    namespace: str = "",
    bundle: PathLike | None = None,
    mirrors: Mapping[str, str] | None = None,
    waive: Names = (),
) -> Result:
    """Add proxies to existing manifests. An entry is `[KIND/]NAME[:PORT]`, a map as in render.yaml, or a Protect.

    Raises FindingsError if that would introduce errors. The input is not changed.
    """
    from render import settings
    from render.jobs import inject as injection
    from render.protect import Entry, Protect

    given = [protect] if isinstance(protect, str | Mapping | Protect) else protect
    as_maps = ({"workload": each} if isinstance(each, str) else each for each in given)
    entries = [Entry(each if isinstance(each, Protect) else settings.convert(each, Protect)) for each in as_maps]
    request = injection.Request(entries, namespace, bundle, dict(mirrors or {}), tuple(_names(waive)))
    return injection.inject(manifests, request).raise_on_errors()


@seldom_collected()
def check(manifests: Manifests, *, waive: Names = ()) -> list[Finding]:
    """Every finding, errors and warnings alike."""
    from render import checks

    clusters = inputs.by_cluster(manifests)
    waivers = [checks.Waiver(text, quiet=len(clusters) > 1) for text in _names(waive)]
    findings = []
    for cluster in clusters:
        documents = inputs.read(cluster)
        for document in documents:
            document.read_fully()  # The CRDs too, which a build passes through unread.
        findings += checks.run(documents, waivers)
    return findings


@seldom_collected()
def matrix(manifests: Manifests, *, all_ports: bool = False) -> list[Row]:
    """The ports that nodes must accept. `all_ports` adds those on the pod network."""
    from render.kube.placeholders import with_defaults
    from render.wiring import Wiring
    from render.wiring import matrix as ports

    return ports.matrix(Wiring(with_defaults(inputs.read(manifests))), all_ports)


@seldom_collected()
def diff(before: Manifests, after: Manifests, *, mask: Names = ()) -> list[Difference]:
    """What changed, by object and field. Empty if nothing did."""
    from render.compare import masks
    from render.compare.differences import compare

    return compare(inputs.read(before), inputs.read(after), masks.parse(_names(mask)))


@seldom_collected()
def images(manifests: Manifests) -> list[str]:
    """The images in use, sorted, each once."""
    from render.image.visitor import in_use

    return in_use(inputs.read(manifests))


def _names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _overrides(bundle: PathLike | None, values: Mapping[str, Any] | None, waive: Names) -> Overrides:
    from render.project.file import Overrides
    from render.project.values import Layer
    from render.yamlio.scalars import plain

    if not isinstance(values or {}, Mapping):
        raise RenderError("`values` is not a map", "pass a dict")
    if not isinstance(bundle, str | os.PathLike | None):
        raise RenderError("`bundle` is not a path", "pass the path of a bundle file")
    return Overrides(bundle, [Layer(plain(values or {}))], _names(waive))


def _runner(offline: bool, jobs: int = 1) -> Runner:
    from render.jobs.runner import Runner
    from render.system.download import Downloader

    return Runner(Downloader(offline), jobs)


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest would collect it from `from render import test`.
