"""Jobs over several targets: writing them out, holding them to golden files, and reviewing them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from render.errors import RenderError
from render.findings import Finding, FindingsError, errors
from render.jobs import build as pipeline
from render.manifests import output
from render.manifests.result import Result
from render.project import values
from render.project.file import Overrides, Project, Target
from render.system import folders, parallel
from render.system.download import Downloader
from render.system.files import PathLike
from render.system.folders import Staged

if TYPE_CHECKING:
    from render.compare.golden import Outcome
    from render.compare.review import Review

T = TypeVar("T")


class Written(NamedTuple):
    target: str
    objects: int
    findings: list[Finding]
    notes: list[str]


class Runner(NamedTuple):
    downloader: Downloader
    workers: int = 1
    progress: Callable[[int, int], None] | None = None
    """Told how many targets are done, and of how many."""

    def build(self, targets: list[Target]) -> Result:
        if len(targets) > 1:
            listed = ", ".join(target.name for target in targets[:8]) + ", ..." * (len(targets) > 8)
            raise RenderError(
                f"{len(targets)} targets cannot share a stream, since they belong to different clusters",
                f"name one of {listed}; or give -o DIR",
            )
        return pipeline.build(targets[0], self.downloader).raise_on_errors()

    def write(self, targets: list[Target], root: Path, all_names: Collection[str]) -> list[Written]:
        """Every target is written, or none is."""
        mark = min(all_names)

        def job(target: Target) -> tuple[Written, Staged | None]:
            result = pipeline.build(target, self.downloader)
            staged = None if errors(result.findings) else output.stage(root, target.name, result, mark)
            return Written(target.name, len(result.documents), result.findings, result.notes), staged

        with folders.transaction(root) as staged:
            done = list(self._each(job, targets))
            if errors(findings := [*dict.fromkeys(each for written, _ in done for each in written.findings)]):
                raise FindingsError(findings)
            staged += (each for _, each in done)
            if len(targets) == len(all_names) and targets[0].source:
                staged += (output.stage_removal(root, name) for name in output.dropped(root, set(all_names)))
        return [written for written, _ in done]

    def test(self, project: Project, targets: list[Target], update: bool) -> list[Outcome]:
        from render.compare import masks
        from render.compare.golden import Golden, Outcome

        root = project.golden_root

        def judge(name: str, golden: Golden) -> tuple[Outcome, Staged | None]:
            problems, strangers = golden.problems(), golden.strangers()
            if not update or not problems:
                return Outcome(name, "failed" if problems else "passed", "\n".join(problems + strangers)), None
            staged = golden.stage()
            failed = strangers or staged is None
            return Outcome(name, "failed" if failed else "updated", "\n".join(strangers or problems)), staged

        def job(target: Target) -> tuple[Outcome, Staged | None]:
            result = pipeline.build(target, self.downloader)
            if failures := errors(result.findings):
                return Outcome(target.name, "failed", "\n".join(map(str, failures))), None
            with target.blaming("mask"):
                chosen = masks.parse(target.settings.mask)
            return judge(target.name, Golden(root / target.name, result.documents, chosen))

        nothing: list[Staged | None] = []
        with folders.transaction(root) if update else nullcontext(nothing) as staged:
            done = list(self._each(job, targets))
            if len(targets) == len(project.names) and root.is_dir() and not project.has_neighbours():
                for name in sorted(
                    {folder.name for folder in root.iterdir() if folder.name[0] != "."} - set(project.names)
                ):
                    if (golden := Golden(root / name, [], [])).holds_our_files():
                        done.append(judge(name, golden))
            staged += (each for _, each in done)
        return [outcome for outcome, _ in done]

    def review(self, project: Project, wanted: list[str], overrides: Overrides, revision: str) -> list[Review]:
        from render.compare import masks
        from render.compare.review import review
        from render.system.git import checkout

        with checkout(project.path.parent, revision) as then:
            old_path = then(project.path)
            base = Project(old_path) if old_path.is_file() else None
            old = {each.name: each for each in base.select([], _as_committed(overrides, then))} if base else {}
            new = {each.name: each for each in project.select([], overrides)}
            project.select([name for name in wanted if name not in old], overrides)  # Refuses an unknown name.

            def job(name: str) -> Review:
                before, after = (
                    pipeline.build(side[name], self.downloader) if name in side else Result([], [])
                    for side in (old, new)
                )
                return review(name, before, after, masks.parse(new[name].settings.mask) if name in new else [])

            return list(parallel.run(job, wanted or list({**new, **old}), self.workers))

    def _each(self, job: Callable[[Target], T], targets: list[Target]) -> Iterator[T]:
        def named(target: Target) -> T:
            try:
                return job(target)
            except RenderError as error:
                error.cause += f" (target {target.name})" * (len(targets) > 1)
                raise

        for done, result in enumerate(parallel.run(named, targets, self.workers), 1):
            if self.progress:
                self.progress(done, len(targets))
            yield result


def _as_committed(overrides: Overrides, then: Callable[[Path], Path]) -> Overrides:
    """The files that the caller names are read as they were, too, where git has them."""

    def old(path: PathLike) -> Path:
        return then(Path(path)) if then(Path(path)).is_file() else Path(path)

    layers = [values.from_file(old(layer.source.file)) if layer.source else layer for layer in overrides.layers]
    return overrides._replace(bundle=overrides.bundle and old(overrides.bundle), layers=layers)
