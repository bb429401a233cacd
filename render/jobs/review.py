"""Comparing targets with the same project at another git revision. Only those whose inputs differ are built."""

from render.compare.review import Review, review
from render.errors import RenderError
from render.jobs.build import build
from render.jobs.runner import Runner, naming
from render.jobs.test import masks_of
from render.manifests.result import Result
from render.project.file import Overrides, Project, Target, matching
from render.project.fingerprint import fingerprint
from render.system import parallel
from render.system.git import checkout
from render.wiring import Wiring


def against(runner: Runner, project: Project, wanted: list[str], overrides: Overrides, revision: str) -> list[Review]:
    with checkout(project.path.parent, revision) as then:
        old_path = then.resolve(then.copy, project.path.parent.resolve() / project.path.name)
        base = Project(old_path, then) if old_path.is_file() else None
        old = {each.name: each for each in base.select([], overrides.resolved_by(then.resolve))} if base else {}
        new = {each.name: each for each in project.select([], overrides)}
        names = matching(wanted, list({**new, **old}), lambda key: None)

        def is_proved_equal(name: str) -> bool:
            was = fingerprint(old[name], runner.run) if name in old and name in new else None
            return was is not None and was == fingerprint(new[name], runner.run)

        changed = [name for name in names if not is_proved_equal(name)]

        def side(target: Target | None) -> Result:
            if target is None:
                return Result([], Wiring([]), [])
            try:
                with naming(target, len(names) > 1):
                    return build(target, runner.run).result
            except RenderError as error:
                if target.project is base:
                    error.fix += f"\n  This is in {revision}, which must build too. Choose a base that does."
                raise

        def job(name: str) -> Review:
            return review(name, side(old.get(name)), side(new.get(name)), masks_of(new[name]) if name in new else [])

        runner.prepare(targets[name] for name in changed for targets in (old, new) if name in targets)
        reviews = dict(zip(changed, parallel.run(job, changed, runner.workers), strict=True))
        return [reviews.get(name) or Review(name) for name in names]
