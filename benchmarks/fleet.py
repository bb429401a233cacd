"""A fleet of real charts: building it, and reviewing a change to it. RENDER_BENCH_CHARTS names a folder of charts."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from uuid import uuid4

import yaml

from benchmarks import workloads
from benchmarks.measure import Command
from render.fields import Map
from render.yamlio.writer import dump

CLUSTERS = 10


def project(folder: Path, charts: Path) -> Path:
    """Each chart on each cluster. Half of the targets have a value of their own."""
    shutil.copytree(charts, folder / "charts")
    names = sorted(each.name for each in charts.iterdir())
    targets: Map = {}
    for name in names:
        for number in range(CLUSTERS):
            values = {"nameOverride": f"app{number}"} if number % 2 else {}
            targets[f"{name}-{number}"] = {"extends": [name], "values": values}
            workloads.write(folder / "values" / name, {f"{number}.yaml": dump(values)})
    bases = {name: {"sources": [{"helm": f"charts/{name}", "release": "app"}]} for name in names}
    workloads.write(folder, {"render.yaml": dump({"bases": bases, "targets": targets})})
    workloads.commit(folder)
    return folder


def with_helmfile(folder: Path, out: Path) -> Command:
    """The same releases, two at a time. Fetching dependencies is left out, since `render` does none."""
    releases = [
        {"name": "app", "namespace": f"{path.parent.name}-{path.stem}", "chart": f"./charts/{path.parent.name}"}
        | {"values": [str(path.relative_to(folder))]}
        for path in sorted(folder.glob("values/*/*"))
    ]
    workloads.write(folder, {"helmfile.yaml": dump({"releases": releases})})
    options = ["--skip-deps", "--include-crds", "--skip-tests", "--concurrency=2"]
    where = [f"--output-dir={out}/helmfile", "--output-dir-template={{ .OutputDir }}/{{ .Release.Namespace }}"]
    return ["helmfile", "--file", folder / "helmfile.yaml", "template", *options, *where]


def with_helm(folder: Path, out: Path, sides: int = 1) -> Command:
    """Every target, two at a time; for a review, once for each side."""
    each = 'helm template app "charts/${0%/*}" --include-crds --skip-tests -f "values/$0" --output-dir "$1/$0"'
    script = f'cd "$0/values"; all=$(ls */*); cd ..; for side in $(seq {sides}); do'
    script += f' echo "$all" | xargs -P 2 -I {{}} sh -c \'{each}\' {{}} "$1/$side"; done'
    return ["sh", "-c", script, folder, out]


def change_one_target(folder: Path, chart: str) -> None:
    """One of the chart's targets gets a name that it has not had, and all the others are as they were committed."""
    subprocess.run(["git", "-C", folder, "checkout", "-q", "render.yaml"], check=True)
    config = yaml.safe_load((folder / "render.yaml").read_text(encoding="utf-8"))
    config["targets"][f"{chart}-1"]["values"]["nameOverride"] = f"app{uuid4().hex[:8]}"
    workloads.write(folder, {"render.yaml": dump(config)})
