"""The library: a function for each command. They print nothing, and raise only RenderError."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, Unpack, overload

import msgspec

from render.compare.differences import Difference, compare
from render.compare.documented import Drift
from render.compare.golden import Outcome
from render.compare.review import Review
from render.compare.upgrade import Step, Upgrade
from render.errors import RenderError
from render.findings import Finding
from render.image.visitor import in_use
from render.jobs import audit as audits
from render.jobs import check as checks
from render.jobs import inject as injections
from render.jobs import lock as locks
from render.jobs import matrix as matrices
from render.jobs import review as reviews
from render.jobs import scaffold
from render.jobs import test as tests
from render.jobs import values as listings
from render.jobs import write as writes
from render.jobs.endpoints import Endpoints
from render.jobs.runner import Runner
from render.kube.field_patterns import FieldPattern
from render.manifests import inputs
from render.manifests.inputs import Manifests
from render.manifests.result import Result
from render.options import commands
from render.options.commands import (
    AuditOptions,
    BuildOptions,
    CheckOptions,
    CompareOptions,
    InjectOptions,
    LockOptions,
    MatrixOptions,
    Names,
    ProtectEntries,
    ValuesOptions,
)
from render.options.keys import StepSettings
from render.options.sections import Composed
from render.project.file import Overrides, Project, choose, only
from render.project.run import Run
from render.system.download import Downloader
from render.system.files import PathLike
from render.system.memory import seldom_collected
from render.wiring.matrix import Row
from render.yamlio.scalars import plain

P = ParamSpec("P")
T = TypeVar("T")


def _public(function: Callable[P, T]) -> Callable[P, T]:
    signature = inspect.signature(function)

    @wraps(function)
    def raising_only_ours(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise RenderError(f"{function.__name__}: {error}", "see its signature") from None
        try:
            with seldom_collected():
                return function(*args, **kwargs)
        except OSError as error:
            raise RenderError(str(error), "check the path and its permissions") from error

    return raising_only_ours


@_public
def build(
    target: str | None = None,
    *,
    project: PathLike | None = None,
    offline: bool = False,
    **options: Unpack[BuildOptions],
) -> Result:
    """Render one target of `project` (default: render.yaml); or, with no file, a `provider` or some `sources`.

    Raises FindingsError if the wiring has errors.
    """
    wanted = [] if target is None else [_checked("target", target, str)]
    return _runner(offline).build_one(choose(_project(project), wanted, _overrides(BuildOptions, options)))


@_public
def write(
    output: PathLike,
    targets: Names = (),
    *,
    force: bool = False,
    project: PathLike | None = None,
    offline: bool = False,
    jobs: int = 1,
    **options: Unpack[BuildOptions],
) -> list[writes.Written]:
    """Render targets (default: all) into `output/TARGET/`. With `jobs` above 1, this process forks.

    Without `force`, a target is left alone if nothing that went into its folder has changed.
    """
    chosen = choose(_project(project), _names(targets), _overrides(BuildOptions, options))
    return writes.write(_runner(offline, jobs), chosen, _path("output", output), _checked("force", force, bool))


@_public
def test(
    targets: Names = (),
    *,
    project: PathLike | None = None,
    update: bool = False,
    offline: bool = False,
    jobs: int = 1,
    **options: Unpack[CompareOptions],
) -> list[Outcome]:
    """Compare targets (default: all) with their golden files; with `update`, record them."""
    loaded = Project(_project(project))
    chosen = loaded.select(_names(targets), _overrides(CompareOptions, options))
    return tests.test(_runner(offline, jobs), loaded, chosen, update)


@_public
def review(
    base: str,
    targets: Names = (),
    *,
    project: PathLike | None = None,
    offline: bool = False,
    jobs: int = 1,
    **options: Unpack[CompareOptions],
) -> list[Review]:
    """Compare targets (default: all) with the same project at the git revision `base`."""
    revision, overrides = _checked("base", base, str), _overrides(CompareOptions, options)
    return reviews.against(_runner(offline, jobs), Project(_project(project)), _names(targets), overrides, revision)


@_public
def inject(manifests: Manifests, protect: ProtectEntries = (), **options: Unpack[InjectOptions]) -> Result:
    """Protect, pin and mirror existing manifests. An entry is `*`, `[KIND/]NAME[:PORT]`, a map or a Protect.

    Raises FindingsError if that would introduce errors. The input is not changed.
    """
    sections = [*commands.read(InjectOptions, options), commands.section(StepSettings, protect=protect)]
    return injections.inject(manifests, sections).raise_on_errors()


@_public
def audit(
    manifests: Manifests | None = None,
    *,
    cluster: bool = False,
    context: str = "",
    direct: bool = False,
    all: bool = False,
    **options: Unpack[AuditOptions],
) -> Endpoints:
    """Every metrics endpoint of some manifests, or of the running `cluster`, and how each open one would be closed.

    `all` adds the workloads that show no sign of metrics. `context` and `direct` are for a cluster.
    """
    config, is_live = Composed(commands.read(AuditOptions, options)), _checked("cluster", cluster, bool)
    audits.require_one_subject(config, manifests is not None, is_live, context or direct)
    if is_live:
        from render.jobs import live_audit

        return Endpoints(live_audit.audit(config, _checked("context", context or "", str), direct, _warn), all)
    if manifests is None:
        raise RenderError("there is nothing to audit", "pass manifests, or cluster=True")
    return Endpoints(audits.audit(manifests, config), all)


@_public
def check(manifests: Manifests, **options: Unpack[CheckOptions]) -> list[Finding]:
    """Every finding, errors and warnings alike."""
    return checks.check(manifests, Composed(commands.read(CheckOptions, options)), _warn)


@overload
def matrix(
    manifests: Manifests,
    *,
    all_ports: bool = ...,
    node_groups: Mapping[str, Names] | None = ...,
    **options: Unpack[MatrixOptions],
) -> list[Row]: ...
@overload
def matrix(
    manifests: Manifests,
    *,
    against: PathLike,
    all_ports: bool = ...,
    node_groups: Mapping[str, Names] | None = ...,
    **options: Unpack[MatrixOptions],
) -> Drift: ...
@_public
def matrix(
    manifests: Manifests,
    *,
    against: PathLike | None = None,
    all_ports: bool = False,
    node_groups: Mapping[str, Names] | None = None,
    **options: Unpack[MatrixOptions],
) -> list[Row] | Drift:
    """The ports that nodes must accept; or, `against` a documented matrix, the rows that are added and gone.

    `all_ports` adds those on the pod network. `node_groups` says where pods run, where their files do not show it.
    """
    wiring = matrices.wire(manifests, Composed(commands.read(MatrixOptions, options)), _warn, against is not None)
    groups = {name: _names(given) for name, given in _checked("node_groups", node_groups or {}, dict).items()}
    rows = matrices.matrix(wiring, all_ports, groups, lambda note: None)
    return rows if against is None else matrices.drift(wiring, rows, _path("against", against))


@_public
def diff(before: Manifests, after: Manifests, *, mask: Names = ()) -> list[Difference]:
    """What changed, by object and field. Empty if nothing did."""
    masks = [FieldPattern.parse(each) for each in _names(mask)]
    values = [each.values for each in (*inputs.results(before), *inputs.results(after))]
    return compare(inputs.read(before), inputs.read(after), masks, values)


@_public
def upgrade(
    before: Manifests, after: Manifests, *, namespace: str = "default", allow_data_loss: Names = ()
) -> list[Step]:
    """The steps, in order, that take a cluster from one set of manifests to the next. Either may be empty."""
    namespace = _checked("namespace", namespace, str)
    return Upgrade(inputs.read(before), inputs.read(after), namespace, _names(allow_data_loss)).steps()


@_public
def images(manifests: Manifests, *, image_fields: Names = ()) -> list[str]:
    """The images in use, sorted, each once."""
    return in_use(inputs.read(manifests), [FieldPattern.parse(each) for each in _names(image_fields)])


@_public
def mirror_list(
    targets: Names = (), *, project: PathLike | None = None, offline: bool = False, **options: Unpack[LockOptions]
) -> locks.Copies:
    """Each image that must be copied to a mirror, and its place there."""
    return locks.copies(_runner(offline), choose(_project(project), _names(targets), _overrides(LockOptions, options)))


@_public
def lock(
    targets: Names = (),
    *,
    project: PathLike | None = None,
    update: bool | Names = False,
    offline: bool = False,
    jobs: int = 1,
    **options: Unpack[LockOptions],
) -> locks.Locked:
    """Write the digest of each tag into render.lock. `update` looks locked tags up again: all, or those named."""
    loaded, again = Project(_project(project)), [locks.EVERY_IMAGE] if update is True else _names(update or ())
    chosen = loaded.select(_names(targets), _overrides(LockOptions, options))
    return locks.lock(_runner(offline, jobs), loaded, chosen, again)


@_public
def values(
    target: str | None = None,
    *,
    project: PathLike | None = None,
    offline: bool = False,
    **options: Unpack[ValuesOptions],
) -> list[listings.SetValue]:
    """A target's values, each with the file and line that set it; then those that its provider also takes."""
    chosen = choose(_project(project), _names(target), _overrides(ValuesOptions, options))
    return listings.values(_runner(offline), only(chosen))


@_public
def init(folder: PathLike = ".") -> list[Path]:
    """Write a small project, with its golden files, and return what was written. Nothing is overwritten."""
    return scaffold.init(_path("folder", folder))


def _checked(name: str, value: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(plain(value), kind)
    except msgspec.ValidationError as error:
        raise RenderError(f"`{name}` is wrong: {error}", "see the function's signature") from None


def _names(given: Names | None) -> list[str]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [] if given is None else _checked("a list of names", listed, list[str])


def _path(name: str, given: PathLike) -> Path:
    if "\0" in (text := _checked(name, given, str)):
        raise RenderError(f"`{name}` holds a NUL character", "pass a path")
    return Path(text)


def _project(given: PathLike | None) -> Path | None:
    return None if given is None else _path("project", given)


def _overrides(taken: type, options: Mapping[str, Any]) -> Overrides:
    return Overrides(commands.read(taken, options))


def _runner(offline: bool, jobs: int = 1) -> Runner:
    return Runner(Run(Downloader(offline)), _checked("jobs", jobs, int))


def _warn(note: str) -> None:
    """What was skipped in a folder is a Python warning."""
    warnings.warn(note, stacklevel=2)


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest would collect it from `from render import test`.
