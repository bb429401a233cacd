"""Each command at the usual size and at ten times it, as a process and through the library."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import render
from benchmarks import workloads
from benchmarks.measure import Command, Timing, call, medians, process
from benchmarks.peers import RELEASES, RENDER
from render.manifests import inputs
from render.system.memory import seldom_collected
from render.yamlio.writer import dump

Job = tuple[str, Command, Callable[[], object]]


def _objects(folder: Path, scale: int) -> Iterator[Job]:
    project = workloads.project(folder, 400 * scale)
    text = render.build(project=project).to_yaml()
    changed = text.replace("replicas: 1\n", "replicas: 2\n", 100 * scale)
    workloads.write(folder, {"a.yaml": text, "b.yaml": changed})
    one, other = folder / "a.yaml", folder / "b.yaml"
    render.test(project=project, update=True)
    yield "`build`, 2,000 objects", ["build", "-f", project], lambda: render.build(project=project).to_yaml()
    yield "`check`, 2,000 objects", ["check", one], lambda: render.check(one)
    plain = (
        workloads.write(folder, {"plain.yaml": "---\n".join(map(workloads.app, workloads.names(400 * scale)))})
        / "plain.yaml"
    )
    yield "`audit`, 2,000 objects", ["audit", one], lambda: render.audit(one)
    yield (
        "`inject --protect '*'`, 400 workloads",
        ["inject", plain, "--protect=*"],
        lambda: render.inject(plain, "*").to_yaml(),
    )
    yield "`matrix --all`, 2,000 objects", ["matrix", "--all", one], lambda: render.matrix(one, all_ports=True)
    yield "`images`, 2,000 objects", ["images", one], lambda: render.images(one)
    yield "`test`, 2,000 objects", ["test", "-f", project], lambda: render.test(project=project)
    yield "`diff`, 2,000 objects, 100 changes", ["diff", one, other], lambda: render.diff(one, other)
    yield "Only reading those two files", [], seldom_collected()(lambda: inputs.read([one, other]))


def _targets(folder: Path, scale: int) -> Iterator[Job]:
    project = workloads.project(folder, 3, 200 * scale)
    render.test(project=project, update=True)
    yield (
        "`build -o`, 200 targets",
        ["build", "-f", project, "-o", folder / "out"],
        lambda: render.write(folder / "out", project=project),
    )
    yield "`test`, 200 targets", ["test", "-f", project], lambda: render.test(project=project)


def _release(folder: Path, scale: int, data: Path) -> Iterator[Job]:
    text, entry = (data / "corpus" / "argo-cd.yaml").read_text(encoding="utf-8"), RELEASES["argo-cd.yaml"]
    copies = (
        text.replace("argocd", f"argo{number}").replace("argoproj", f"argo{number}") for number in range(1, scale)
    )
    workloads.write(folder, {"release.yaml": "---\n".join((text, *copies)), "protect.yaml": dump([entry])})
    release = folder / "release.yaml"
    inject: Command = ["inject", release, "--namespace=argocd", "--config", folder / "protect.yaml"]
    yield "`inject`, a 2 MB release", inject, lambda: render.inject(release, entry, namespace="argocd").to_yaml()
    yield "`check`, a 2 MB release", ["check", release], lambda: render.check(release)
    yield "`images`, a 2 MB release", ["images", release], lambda: render.images(release)


def table(scratch: Path, runs: int, data: Path | None) -> Iterator[str]:
    def jobs(scale: int) -> Iterator[Job]:
        yield from _objects(scratch / f"objects-{scale}", scale)
        yield from _targets(scratch / f"targets-{scale}", scale)
        yield from _release(scratch / f"release-{scale}", scale, data) if data else ()

    def clean() -> None:
        for out in scratch.glob("*/out"):
            shutil.rmtree(out)

    def cells(job: Job) -> list[str]:
        _, command, function = job
        whole = medians(runs, process([RENDER, *command], clean, status=command[0] == "diff")) if command else []
        inside = medians(runs, lambda: clean() or call(function)())  # type: ignore[func-returns-value]
        return [str(Timing(whole[0])) if whole else "-", str(Timing(inside[0]))]

    yield "| Work | Command | At ten times the size | Library | At ten times the size |\n|---|---|---|---|---|"
    for usual, large in zip(jobs(1), jobs(10), strict=True):
        (command, library), (large_command, large_library) = cells(usual), cells(large)
        yield f"| {usual[0]} | {command} | {large_command} | {library} | {large_library} |"
