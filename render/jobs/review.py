"""Comparing targets with the same project at another git revision. Only those whose inputs differ are built."""

from __future__ import annotations

from pathlib import Path

from render.compare.review import Review, Side, review
from render.jobs.build import build
from render.jobs.runner import Runner, naming
from render.jobs.test import masks_of
from render.manifests.result import Result
from render.project import values
from render.project.file import Overrides, Project, Target, matching
from render.project.fingerprint import fingerprint
from render.system import parallel
from render.system.files import PathLike
from render.system.git import Checkout, checkout


def against(runner: Runner, project: Project, wanted: list[str], overrides: Overrides, revision: str) -> list[Review]:
    with checkout(project.path.parent, revision) as then:
        old_path = then.resolve(then.copy, project.path.parent.resolve() / project.path.name)
        base = Project(old_path, then.resolve) if old_path.is_file() else None
        old = {each.name: each for each in base.select([], _as_committed(overrides, then))} if base else {}
        new = {each.name: each for each in project.select([], overrides)}
        names = matching(wanted, list({**new, **old}), lambda key: None)

        def is_proved_equal(name: str) -> bool:
            was = fingerprint(old[name], runner.run) if name in old and name in new else None
            return was is not None and was == fingerprint(new[name], runner.run)

        changed = [name for name in names if not is_proved_equal(name)]

        def side(target: Target | None) -> Side:
            if target is None:
                return Side(Result([], []))
            with naming(target, len(names) > 1):
                return Side(build(target, runner.run).result, target.settings.values_of("apps"))

        def job(name: str) -> Review:
            return review(name, side(old.get(name)), side(new.get(name)), masks_of(new[name]) if name in new else [])

        runner.prepare(targets[name] for name in changed for targets in (old, new) if name in targets)
        reviews = dict(zip(changed, parallel.run(job, changed, runner.workers), strict=True))
        return [reviews.get(name) or Review(name) for name in names]


def _as_committed(overrides: Overrides, then: Checkout) -> Overrides:
    """The files that the caller names are read as they were, too, where git has them."""

    def old(path: PathLike) -> Path:
        return then.resolve(Path(), Path(path))

    layers = [values.from_file(old(layer.source.file)) if layer.source else layer for layer in overrides.layers]
    return overrides._replace(bundle=overrides.bundle and old(overrides.bundle), layers=layers)
