"""Writing targets into an output folder: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from render.findings import Finding, FindingsError, errors
from render.jobs.runner import Runner, of_targets
from render.manifests import output
from render.manifests.owner import Owner
from render.manifests.result import Result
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


def write(runner: Runner, targets: list[Target], root: Path) -> list[Written]:
    owners = {target.name: Owner.of(root, target.project_file, target.name) for target in targets}

    def job(target: Target, result: Result) -> tuple[Written, Staged | None, set[Path]]:
        sources = output.sources_in(root, result.documents)
        sops_from = target.folder if target.settings.setting("encrypt").value == "sops" else None
        staged = (
            None if errors(result.findings) else output.stage(root, owners[target.name], result, sources, sops_from)
        )
        written = Written(target.name, len(result.documents), result.findings, result.notes, result.refused)
        return written, staged, sources

    with folders.transaction(root) as staged:
        done = runner.each(job, targets)
        written = [each for each, _, _ in done]
        if any(errors(each.findings) for each in written):
            raise FindingsError(findings_of(written))
        staged += (each for _, each, _ in done)
        if (project := targets[0].project) and len(targets) == len(project.names):
            dropped, in_doubt = output.dropped(root, owners.values())
            still_read = {path.parts[0] for _, _, sources in done for path in sources}
            for owner in dropped:
                if owner.target not in still_read:
                    staged.append(output.stage_removal(root, owner, written[0].notes))
            written[0].notes.extend(
                f"{root / name} does not say that this project wrote it; delete it if its target is gone"
                for name in in_doubt
            )
    return written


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
