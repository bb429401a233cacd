"""Holding targets to their golden files."""

from contextlib import nullcontext
from pathlib import Path

from render.compare import extra
from render.compare.golden import Golden, Outcome
from render.findings import errors
from render.jobs.build import Built
from render.jobs.runner import Runner
from render.kube.field_patterns import FieldPattern
from render.manifests.owner import Owner
from render.project.file import Project, Target
from render.system import folders
from render.system.folders import Staged

Judged = tuple[Outcome, Staged | None]


def test(runner: Runner, project: Project, targets: list[Target], update: bool) -> list[Outcome]:
    root = project.golden_root

    def job(target: Target, built: Built) -> Judged:
        result = built.result
        if failures := errors(result.findings):
            return Outcome(target.name, "failed", "\n".join(map(str, failures))), None
        owner = Owner.of(root, project.path, target.name)
        golden = Golden(
            root / target.name, result.documents, masks_of(target), owner, extra.files_of(result), result.values
        )
        for other in golden.owners():
            other.refuse_takeover(owner, root, "give each project a `golden` folder of its own")
        return _judge(golden, update)

    nothing: list[Staged | None] = []
    with folders.transaction(root) if update else nullcontext(nothing) as staged:
        done = runner.each(job, targets)
        if len(targets) == len(project.names) and root.is_dir():
            dropped, in_doubt = _dropped(root, project)
            done += (_judge(golden, update) for golden in dropped)
            first, first_staged = done[0]
            report = "\n".join(filter(None, (first.report, *in_doubt)))
            done[0] = first._replace(report=report), first_staged
        staged += (each for _, each in done)
    return [outcome for outcome, _ in done]


def masks_of(target: Target) -> list[FieldPattern]:
    return target.settings.parsed("mask", FieldPattern.parse)


def _judge(golden: Golden, update: bool) -> Judged:
    name, problems, overdue = golden.folder.name, golden.problems(), golden.overdue()
    if not update and problems:
        return Outcome(name, "failed", "\n".join(problems + golden.strangers())), None
    if not update or not (problems or overdue):
        return Outcome(name, "passed", "\n".join(f"{line}; run `render test --update`" for line in overdue)), None
    staged, strangers = golden.stage(), golden.strangers()
    if strangers or staged is None:
        return Outcome(name, "failed", "\n".join(strangers or problems)), staged
    return Outcome(name, "updated", "\n".join(problems + overdue)), staged


def _dropped(root: Path, project: Project) -> tuple[list[Golden], list[str]]:
    """The folders that this project wrote for targets that it no longer has, and notes on those that it may have."""
    names, dropped, in_doubt = set(project.names), [], []
    for folder in sorted(root.iterdir()):
        if folder.name not in names and not folder.name.startswith(".") and not folder.is_symlink():
            owner = Owner.of(root, project.path, folder.name)
            golden = Golden(folder, [], [], owner)
            if golden.owners() == {owner}:
                dropped.append(golden)
            elif golden.names_no_owner():
                in_doubt.append(f"{folder} does not say which project wrote it; delete it if its target is gone")
    return dropped, in_doubt
