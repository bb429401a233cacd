"""render beside real helm and kustomize. Each pair must make the same objects before it is timed."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import render
from benchmarks import fleet, registry, workloads
from benchmarks.measure import Command, Timing, call, medians, output, peak_megabytes, process
from render.fields import Map
from render.manifests import inputs
from render.yamlio.writer import dump

RENDER = Path(sys.executable).with_name("render")
RELEASES: dict[str, Map] = {
    "argo-cd.yaml": {"workload": "argocd-applicationset-controller", "bindArg": "--metrics-addr=127.0.0.1:8080"},
    "kyverno.yaml": {"workload": "kyverno", "port": 8000, "keepBind": True},
}
Row = tuple[str, Timing, str, Timing, str]


def _require_equal(ours: str | Path, theirs: str | Path) -> None:
    if differences := render.diff(ours, theirs):
        raise SystemExit(f"the two sides did different work: {differences[0]}")


def _race(runs: int, ours: Command, theirs: Command, before: Callable[[], object] = lambda: None) -> list[Timing]:
    times = medians(runs, process(ours, before), process(theirs, before))
    return [Timing(seconds, peak_megabytes(command)) for seconds, command in zip(times, (ours, theirs), strict=True)]


def _streams(work: str, runs: int, ours: Command, theirs: Command, goal: str, how: str = "") -> Row:
    _require_equal(output(ours), output(theirs))
    mine, peer = _race(runs, ours, theirs)
    return work, mine, f"{theirs[0]}{how}", peer, goal


def rows(scratch: Path, runs: int, data: Path | None) -> Iterator[Row]:
    for name, entry in RELEASES.items():
        if data:
            release, folder = data / "corpus" / name, scratch / name
            workloads.kustomization(folder, release.read_text(encoding="utf-8"), [entry], "argocd")
            workloads.write(folder, {"protect.yaml": dump([entry])})
            ours: Command = [RENDER, "inject", release, "--namespace=argocd", "--config", folder / "protect.yaml"]
            work = f"Inject one proxy into {name} ({release.stat().st_size / 1e6:.1f} MB)"
            yield _streams(work, runs, ours, ["kustomize", "build", folder], "5x")

    for apps, goal in ((500, "20x"), (3, "1.2x")):
        folder, names = scratch / f"apps-{apps}", workloads.names(apps)
        project = workloads.project(folder / "project", apps)
        manifests = "---\n".join(map(workloads.app, names))
        overlay = workloads.kustomization(folder / "overlay", manifests, [*names])
        json_overlay = workloads.kustomization(folder / "json", manifests, [*names], strategic=False)
        helm: Command = ["helm", "template", "bench", workloads.chart(folder / "chart", apps)]
        work = f"Build {apps} protected Deployments ({len(render.build(project=project).documents):,} objects)"
        yield _streams(work, runs, [RENDER, "build", "-f", project], ["kustomize", "build", overlay], goal)
        yield _streams(
            work, runs, [RENDER, "build", "-f", project], ["kustomize", "build", json_overlay], "-", ", JSON patch"
        )
        yield _streams(work, runs, [RENDER, "build", "-f", project], helm, "-")

    times = medians(runs * 5, call(lambda: render.build(project=project).to_yaml()), process(helm))
    yield "That build through the library, warm", Timing(times[0]), "helm", Timing(times[1]), "10x"
    yield _many_targets(scratch / "targets", runs)
    yield _locking(scratch / "lock", runs)
    if charts := os.environ.get("RENDER_BENCH_CHARTS"):
        yield from _fleet(scratch / "fleet", Path(charts), max(1, runs // 2))


def _fleet(scratch: Path, charts: Path, runs: int) -> Iterator[Row]:
    project, out = fleet.project(scratch / "project", charts), scratch / "out"
    ours: Command = [RENDER, "build", "-f", project, "-o", out / "render"]
    output(ours), output(fleet.with_helm(project, out))
    rendered = sorted(out.glob("1/*/*"))
    for folder in rendered:  # We leave out delete hooks, and give each object a namespace; charts make random keys.
        theirs = {(each.kind, each.name) for each in inputs.read(folder) if not each.identity.hook}
        mine = inputs.read(out / "render" / f"{folder.parent.name}-{folder.stem}")
        if theirs != {(each.kind, each.name) for each in mine if not each.identity.hook}:
            raise SystemExit(f"the two sides made different objects for {folder}")
    work = f"Build {len(rendered)} targets of real charts, with `-o`"
    for name, peer_command, goal in (
        ("helmfile, two at a time", fleet.with_helmfile(project, out), "3x"),
        ("helm, two at a time", fleet.with_helm(project, out), "1.5x"),
    ):
        built, peer = _race(runs, ours, peer_command, lambda: shutil.rmtree(out, ignore_errors=True))
        yield work, built, name, peer, goal

    review: Command = [RENDER, "diff", "--base=HEAD", "-f", project]
    rebuilds, reviews = [], []
    for chart in sorted(each.name for each in charts.iterdir()):
        change = partial(fleet.change_one_target, project, chart)
        rebuilds += medians(runs, process(ours, change))
        changed = [each.target for each in render.review("HEAD", project=project) if each.differences]
        if changed not in ([], [f"{chart}-1"]):  # A chart that ignores the value is still built.
            raise SystemExit("the change shows in another target")
        reviews += medians(runs, process(review, status=len(changed)))
    for work, times, name, sides, goal in (
        ("Build them again", rebuilds, "helm, on all", 1, "8x"),
        ("`diff --base` there", reviews, "helm, on both sides", 2, "15x"),
    ):
        peer = Timing(*medians(runs, process(fleet.with_helm(project, out, sides))))
        yield f"{work}, one target changed: the median chart", Timing(median(times)), name, peer, goal
        yield f"{work}, one target changed: the slowest chart", Timing(max(times)), name, peer, goal


def _locking(folder: Path, runs: int, count: int = 200) -> Row:
    with registry.serving() as host:
        images = [f"{host}/{name}:v1" for name in workloads.names(count)]
        for image in images:
            registry.push(image)
        apps = "---\n".join(
            workloads.app(name, image=image) for name, image in zip(workloads.names(count), images, strict=True)
        )
        workloads.write(folder, {"render.yaml": "sources: [apps.yaml]\n", "apps.yaml": apps})
        ours: Command = [RENDER, "lock", "--update", "-f", folder]
        theirs: Command = ["sh", "-c", 'for image; do crane digest "$image"; done', "sh", *images]
        output(ours)
        digests = render.lock(project=folder).digests
        if [digests[image] for image in images] != output(theirs).split():
            raise SystemExit("the two sides found different digests")
        mine, peer = _race(runs, ours, theirs)
    return f"Lock {count} images", mine, "`crane digest` in a loop", peer, "4x"


def _many_targets(folder: Path, runs: int, targets: int = 200) -> Row:
    project, chart = workloads.project(folder / "project", 3, targets), workloads.chart(folder / "chart", 3, targets)
    out = folder / "out"
    ours: Command = [RENDER, "build", "-f", project, "-o", out / "render"]
    each = 'helm template bench "$0" -f "$1/{}" --output-dir "$2/{}"'
    theirs: Command = [
        "sh",
        "-c",
        f'ls "$1" | xargs -P 2 -I {{}} {each}',
        chart,
        chart.with_name("values"),
        out / "helm",
    ]
    output(ours), output(theirs)
    for number in range(targets):
        _require_equal(out / "render" / f"t{number}", out / "helm" / f"t{number}.yaml")
    mine, peer = _race(runs, ours, theirs, lambda: shutil.rmtree(out, ignore_errors=True))
    return f"Build {targets} targets of 3 protected Deployments, with `-o`", mine, "helm, two at a time", peer, "12x"


def table(scratch: Path, runs: int, data: Path | None) -> Iterator[str]:
    yield "| Work | render | Peer | Peer's figures | Ratio | Goal |\n|---|---|---|---|---|---|"
    for work, mine, name, peer, goal in rows(scratch, runs, data):
        yield f"| {work} | {mine} | {name} | {peer} | {peer.seconds / mine.seconds:.1f}x | {goal} |"
