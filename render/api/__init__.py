"""The library: a function for each command. They print nothing, and raise only RenderError."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render.api.arguments import names, public
from render.manifests import inputs
from render.manifests.inputs import Manifests
from render.system.files import PathLike

if TYPE_CHECKING:
    from render.compare.differences import Difference
    from render.compare.golden import Outcome
    from render.compare.review import Review
    from render.findings import Finding
    from render.jobs.audit import Endpoint
    from render.jobs.lock import Locked
    from render.jobs.runner import Runner
    from render.jobs.values import Value
    from render.jobs.write import Written
    from render.manifests.result import Result
    from render.project.file import Overrides
    from render.project.pieces import Piece
    from render.protect.settings import Protect

    ProtectEntry = str | Mapping[str, Any] | Protect
    from render.wiring.matrix import Row

Names = str | Iterable[str]
Rows = Sequence[Mapping[str, Any]]


@public
def build(
    target: str | None = None,
    *,
    project: PathLike | None = None,
    provider: str | None = None,
    bundle: PathLike | None = None,
    values: Mapping[str, Any] | None = None,
    waive: Names = (),
    deny: Names = (),
    offline: bool = False,
) -> Result:
    """Render one target of `project` (default: render.yaml), or a provider with no project file.

    Raises FindingsError if the wiring has errors.
    """
    from render.project.file import choose

    targets = choose(project, provider, names(target), _overrides(bundle, values, waive, deny))
    return _runner(offline).build_one(targets)


@public
def write(
    output: PathLike,
    targets: Names = (),
    *,
    project: PathLike | None = None,
    provider: str | None = None,
    bundle: PathLike | None = None,
    values: Mapping[str, Any] | None = None,
    waive: Names = (),
    deny: Names = (),
    offline: bool = False,
    jobs: int = 1,
) -> list[Written]:
    """Render targets (default: all) into `output/TARGET/`. With `jobs` above 1, this process forks."""
    from render.jobs.write import write
    from render.project.file import choose

    chosen = choose(project, provider, names(targets), _overrides(bundle, values, waive, deny))
    return write(_runner(offline, jobs), chosen, Path(output))


@public
def test(
    targets: Names = (), *, project: PathLike | None = None, update: bool = False, offline: bool = False, jobs: int = 1
) -> list[Outcome]:
    """Compare targets (default: all) with their golden files; with `update`, record them."""
    from render.jobs.test import test
    from render.project.file import Overrides, Project

    loaded = Project(project)
    return test(_runner(offline, jobs), loaded, loaded.select(names(targets), Overrides()), update)


@public
def review(
    base: str, targets: Names = (), *, project: PathLike | None = None, offline: bool = False, jobs: int = 1
) -> list[Review]:
    """Compare targets (default: all) with the same project at the git revision `base`."""
    from render.jobs.review import against
    from render.project.file import Overrides, Project

    return against(_runner(offline, jobs), Project(project), names(targets), Overrides(), base)


@public
def inject(
    manifests: Manifests,
    protect: ProtectEntry | Sequence[ProtectEntry] = (),
    *,
    namespace: str = "",
    bundle: PathLike | None = None,
    images: Mapping[str, str] | None = None,
    mirrors: Mapping[str, str] | None = None,
    network_policy: bool = False,
    apps: Rows = (),
    waive: Names = (),
    deny: Names = (),
) -> Result:
    """Protect, pin and mirror existing manifests. An entry is `*`, `[KIND/]NAME[:PORT]`, a map or a Protect.

    Raises FindingsError if that would introduce errors. The input is not changed.
    """
    from render.jobs.inject import inject
    from render.protect import Protect

    entries = list(protect) if isinstance(protect, Iterable) and not isinstance(protect, str | Mapping) else [protect]
    options = _options(
        protect=[each.given() if isinstance(each, Protect) else each for each in entries if each is not None],
        namespace=namespace,
        bundle=bundle,
        images=images,
        mirrors=mirrors,
        networkPolicy=bool(network_policy),
        apps=apps,
        waive=names(waive),
        deny=names(deny),
    )
    return inject(manifests, [options]).raise_on_errors()


@public
def audit(manifests: Manifests, *, namespace: str = "", apps: Rows = (), waive: Names = ()) -> list[Endpoint]:
    """Every metrics endpoint, and how each open one would be closed."""
    from render.jobs.audit import audit
    from render.project.pieces import Composed

    return audit(manifests, Composed([_options(namespace=namespace, apps=apps, waive=names(waive))]))


@public
def check(
    manifests: Manifests,
    *,
    namespace: str = "",
    kube_version: str = "",
    profile: str = "",
    feature_set: str = "",
    apps: Rows = (),
    waive: Names = (),
    deny: Names = (),
) -> list[Finding]:
    """Every finding, errors and warnings alike."""
    from render.jobs.check import check
    from render.project.pieces import Composed

    options = _options(
        namespace=namespace,
        kubeVersion=kube_version,
        profile=profile,
        featureSet=feature_set,
        apps=apps,
        waive=names(waive),
        deny=names(deny),
    )
    return check(manifests, Composed([options]), _warn)


@public
def matrix(
    manifests: Manifests,
    *,
    all_ports: bool = False,
    node_groups: Mapping[str, Names] | None = None,
    profile: str = "",
    feature_set: str = "",
) -> list[Row]:
    """The ports that nodes must accept. `all_ports` adds those on the pod network.

    `node_groups` says where pods run, by name, for those whose files do not show it.
    """
    from render.jobs import matrix as job
    from render.project.pieces import Composed

    wiring = job.wire(manifests, Composed([_options(profile=profile, featureSet=feature_set)]), _warn)
    groups = {name: names(given) for name, given in (node_groups or {}).items()}
    return job.matrix(wiring, all_ports, groups, lambda note: None)


@public
def diff(before: Manifests, after: Manifests, *, mask: Names = ()) -> list[Difference]:
    """What changed, by object and field. Empty if nothing did."""
    from render.compare import masks
    from render.compare.differences import compare

    return compare(inputs.read(before), inputs.read(after), masks.parse(names(mask)))


@public
def images(manifests: Manifests, *, image_fields: Names = ()) -> list[str]:
    """The images in use, sorted, each once."""
    from render.image.visitor import Field, in_use

    return in_use(inputs.read(manifests), [*map(Field.parse, names(image_fields))])


@public
def lock(
    targets: Names = (), *, project: PathLike | None = None, update: bool | Names = False, jobs: int = 1
) -> Locked:
    """Write the digest of each tag into render.lock. `update` looks locked tags up again: all, or those named."""
    from render.jobs.lock import EVERY_IMAGE, lock
    from render.project.file import Overrides, Project

    loaded = Project(project)
    again = [EVERY_IMAGE] if update is True else names(update or ())
    return lock(_runner(False, jobs), loaded, loaded.select(names(targets), Overrides()), again)


@public
def values(target: str | None = None, *, project: PathLike | None = None, offline: bool = False) -> list[Value]:
    """A target's values, each with the file and line that set it."""
    from render.jobs.values import values
    from render.project.file import Overrides, Project, only

    return values(_runner(offline), only(Project(project).select(names(target), Overrides())))


@public
def init(folder: PathLike = ".") -> list[Path]:
    """Write a small project, with its golden files, and return what was written. Nothing is overwritten."""
    from render.jobs.scaffold import init

    return init(folder)


def _warn(note: str) -> None:
    """What was skipped in a folder is a Python warning."""
    import warnings

    warnings.warn(note, stacklevel=2)


def _options(**options: Any) -> Piece:
    from render.project import config
    from render.yamlio.scalars import plain

    return config.from_options(**plain(options))


def _overrides(bundle: PathLike | None, values: Mapping[str, Any] | None, waive: Names, deny: Names) -> Overrides:
    from render.project.file import Overrides
    from render.project.values import Layer
    from render.yamlio.scalars import plain

    return Overrides(bundle, [Layer(plain(values or {}))], names(waive), names(deny))


def _runner(offline: bool, jobs: int = 1) -> Runner:
    from render.jobs.runner import Runner
    from render.project.run import Run
    from render.system.download import Downloader

    return Runner(Run(Downloader(offline)), jobs)


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest would collect it from `from render import test`.
