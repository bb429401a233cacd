"""Each command at the usual size and at ten times it, as a process and through the library."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import render
from benchmarks import workloads
from benchmarks.measure import Command, Timing, allocated_megabytes, call, medians, peak_megabytes, process
from benchmarks.peers import RELEASES, RENDER
from render.yamlio.writer import dump


class Job(NamedTuple):
    work: str
    command: Command
    """Empty for what only the library does."""
    function: Callable[[], object]
    before: Callable[[], object] = lambda: None


def _objects(folder: Path, scale: int) -> Iterator[Job]:
    project = workloads.project(folder, 400 * scale)
    text = render.build(project=project).to_yaml()
    files = {
        "a.yaml": text,
        "b.yaml": text.replace("replicas: 1\n", "replicas: 2\n", 100 * scale),
        "plain.yaml": "---\n".join(map(workloads.app, workloads.names(400 * scale))),
        "custom.yaml": workloads.custom_resources(2000 * scale),
    }
    workloads.write(folder, files)
    one, other, plain, custom = (folder / name for name in files)
    render.test(project=project, update=True)
    yield Job("`build`, 2,000 objects", ["build", "-f", project], lambda: render.build(project=project).to_yaml())
    yield Job("`check`, 2,000 objects", ["check", one], partial(render.check, one))
    yield Job("`check`, 2,000 objects under CEL rules", ["check", custom], partial(render.check, custom))
    yield Job("`audit`, 2,000 objects", ["audit", one], partial(render.audit, one))
    inject: Command = ["inject", plain, "--protect=*"]
    yield Job("`inject --protect '*'`, 400 workloads", inject, lambda: render.inject(plain, "*").to_yaml())
    yield Job(
        "The same, with 2,000 objects `--existing`",
        [*inject, "--existing", one],
        lambda: render.inject(plain, "*", existing=one).to_yaml(),
    )
    yield Job("`matrix --all`, 2,000 objects", ["matrix", "--all", one], partial(render.matrix, one, all_ports=True))
    yield Job("`images`, 2,000 objects", ["images", one], partial(render.images, one))
    yield Job("`test`, 2,000 objects", ["test", "-f", project], partial(render.test, project=project))
    yield Job("`diff`, 2,000 objects, 100 changes", ["diff", one, other], partial(render.diff, one, other))
    yield Job("`render.upgrade` between those", [], partial(render.upgrade, one, other))


def _targets(folder: Path, scale: int) -> Iterator[Job]:
    project, out = workloads.project(folder / "project", 3, 200 * scale), folder / "out"
    workloads.commit(project)
    render.test(project=project, update=True)
    build: Command = ["build", "-f", project, "-o", out]
    write = partial(render.write, out, project=project)
    yield Job("`build -o`, 200 targets", build, write, partial(shutil.rmtree, out, ignore_errors=True))
    yield Job("The same, all unchanged", build, write)
    yield Job("`test`, 200 targets", ["test", "-f", project], partial(render.test, project=project))
    path = project / "render.yaml"
    path.write_text(path.read_text(encoding="utf-8").replace("replicas: 1\n", "replicas: 0\n"), encoding="utf-8")
    review = partial(render.review, "HEAD", project=project)
    yield Job("`diff --base`, 200 targets, one changed", ["diff", "--base=HEAD", "-f", project], review)
    mirror: Command = ["images", "--format=mirror", "--mirror=ghcr.io=example.com", "-f", project]
    listing = partial(render.mirror_list, project=project, mirrors={"ghcr.io": "example.com"})
    yield Job("The mirror list, 200 targets", mirror, listing)


def _release(folder: Path, scale: int, data: Path) -> Iterator[Job]:
    text, entry = (data / "corpus" / "argo-cd.yaml").read_text(encoding="utf-8"), RELEASES["argo-cd.yaml"]
    copies = (
        text.replace("argocd", f"argo{number}").replace("argoproj", f"argo{number}") for number in range(1, scale)
    )
    workloads.write(folder, {"release.yaml": "---\n".join((text, *copies)), "protect.yaml": dump([entry])})
    release = folder / "release.yaml"
    inject: Command = ["inject", release, "--namespace=argocd", "--config", folder / "protect.yaml"]
    yield Job("`inject`, a 2 MB release", inject, lambda: render.inject(release, entry, namespace="argocd").to_yaml())
    yield Job("`check`, a 2 MB release", ["check", release], partial(render.check, release))
    yield Job("`images`, a 2 MB release", ["images", release], partial(render.images, release))


def _cells(job: Job, runs: int, with_memory: bool) -> tuple[str, str]:
    """For the command, and for the library."""
    command, whole = [RENDER, *job.command], "-"
    if job.command:
        [seconds] = medians(runs, process(command, job.before, status=job.command[0] == "diff"))
        job.before()
        whole = str(Timing(seconds, peak_megabytes(command) if with_memory else 0))
    [seconds] = medians(runs, call(job.function, job.before))
    job.before()
    return whole, str(Timing(seconds, allocated_megabytes(job.function) if with_memory else 0))


def table(scratch: Path, runs: int, data: Path | None) -> Iterator[str]:
    def jobs(scale: int) -> Iterator[Job]:
        yield from _objects(scratch / f"objects-{scale}", scale)
        yield from _targets(scratch / f"targets-{scale}", scale)
        yield from _release(scratch / f"release-{scale}", scale, data) if data else ()

    yield "| Work | Command | At ten times the size | Library | At ten times the size |\n|---|---|---|---|---|"
    for usual, large in zip(jobs(1), jobs(10), strict=True):
        (command, library), (large_command, large_library) = _cells(usual, runs, False), _cells(large, runs, True)
        yield f"| {usual.work} | {command} | {large_command} | {library} | {large_library} |"
