"""Writing targets into an output folder: all of them, or none."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from render.findings import Finding, FindingsError, errors
from render.jobs.build import Built
from render.jobs.runner import Runner, of_targets
from render.jobs.unchanged import Stamps
from render.manifests import output
from render.manifests.owner import Owner
from render.project.file import Target
from render.system import folders
from render.system.folders import Staged

T = TypeVar("T")


class Written(NamedTuple):
    target: str
    objects: int
    findings: list[Finding]
    notes: list[str]
    refused: list[Finding]
    is_unchanged: bool = False
    """Its folder was left alone, and so it has no findings or notes."""
    earlier_remarks: int = 0
    """Then, how many of those it had when it was built."""


class _Done(NamedTuple):
    written: Written
    staged: Staged | None
    sources: set[Path]
    """The files in the output folder that it reads."""


def write(runner: Runner, targets: list[Target], root: Path, force: bool = False) -> list[Written]:
    owners = {target.name: Owner.of(root, target.project_file, target.name) for target in targets}
    stamps = Stamps(runner.run, root)

    def job(target: Target, built: Built) -> _Done:
        result, owner = built.result, owners[target.name]
        sources = output.sources_in(root, {document.source.file for document in result.documents})
        written = Written(target.name, len(result.documents), result.findings, result.notes, result.refused)
        if errors(result.findings):
            return _Done(written, None, sources)
        sops_from = target.folder if target.is_encrypted else None
        contents = output.contents_of(root, owner, result, sops_from)
        contents.index.stamp = stamps.for_a_build(built.context, result, contents)
        return _Done(written, output.stage(root, owner, contents, sources, result.notes), sources)

    with folders.transaction(root) as staged:
        unchanged = {} if force else stamps.unchanged(targets, owners)
        to_build = [target for target in targets if target.name not in unchanged]
        built = runner.each(job, to_build, [each.unread for each in unchanged.values()])
        done = {each.written.target: each for each in built}
        for name, (index, _, source_files) in unchanged.items():
            output.keep_private(root / name, index)
            left_alone = Written(name, index.objects, [], [], [], is_unchanged=True, earlier_remarks=index.remarks)
            done[name] = _Done(left_alone, None, output.sources_in(root, source_files))

        written = [done[target.name].written for target in targets]
        if any(errors(each.findings) for each in written):
            raise FindingsError(findings_of(written))
        staged += (each.staged for each in built)
        if (project := targets[0].project) and len(targets) == len(project.names):
            still_read = {path.parts[0] for each in done.values() for path in each.sources}
            staged += _removals(root, owners.values(), still_read, written[0].notes)
    return written


def _removals(root: Path, owners: Collection[Owner], still_read: set[str], notes: list[str]) -> list[Staged | None]:
    """Of the folders whose targets are gone."""
    dropped, in_doubt = output.dropped(root, owners)
    removals = [output.stage_removal(root, owner, notes) for owner in dropped if owner.target not in still_read]
    notes += (
        f"{root / name} does not say that this project wrote it; delete it if its target is gone" for name in in_doubt
    )
    return removals


def findings_of(written: list[Written]) -> list[Finding]:
    """Each once, and with its targets if there are several."""
    targets = _targets_of((each.target, each.findings) for each in written)
    return [
        replace(each, message=each.message + of_targets(names)) if written[1:] else each
        for each, names in targets.items()
    ]


def notes_of(written: list[Written]) -> list[str]:
    targets = _targets_of((each.target, each.notes) for each in written)
    return [note + of_targets(names) if written[1:] else note for note, names in targets.items()]


def _targets_of(by_target: Iterable[tuple[str, list[T]]]) -> dict[T, list[str]]:
    targets = defaultdict(list)
    for name, items in by_target:
        for item in dict.fromkeys(items):
            targets[item].append(name)
    return targets
