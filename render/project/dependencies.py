"""A chart's dependencies at an old revision. They are fetched and ignored by git, so its copy lacks them."""

import shutil
from collections.abc import Callable
from pathlib import Path

from render import settings
from render.fields import Map, maps, string
from render.project.chart_store import ChartStore, Remote
from render.project.chart_text import description_of
from render.system import files
from render.yamlio.scalars import as_text


def supply(
    chart: Path, store: ChartStore, todays: Callable[[Path], Path], resolve: Callable[[Path, str], Path]
) -> None:
    """Each at the version in Chart.lock. `todays` gives a path's place in the work tree."""
    if not (wanted := _listed(chart / "Chart.yaml")):
        return
    folder = chart / "charts"
    present = {
        description_of(each).name
        for each in folder.glob("*")
        if each.suffix == ".tgz" or (each / "Chart.yaml").is_file()
    }
    for dependency in _listed(chart / "Chart.lock") or wanted:
        name, repo, version = (
            string(dependency, "name"),
            string(dependency, "repository"),
            as_text(dependency.get("version") or ""),
        )
        archive = folder / Path(f"{name}-{version}.tgz").name
        if name in present or not repo or archive.exists():
            continue
        folder.mkdir(exist_ok=True)
        if repo.startswith("file://"):
            local = resolve(chart, repo.removeprefix("file://"))
            shutil.copytree(local, copy := folder / Path(name).name, dirs_exist_ok=True)
            if _listed(local / "Chart.yaml") and local != chart:
                supply(local, store, todays, resolve)
                shutil.copytree(local, copy, dirs_exist_ok=True)
        elif todays(archive).is_file():  # The very version, as `helm dependency build` fetched it.
            shutil.copyfile(todays(archive), archive)
        else:
            alias = repo.removeprefix("@").removeprefix("alias:")
            remote = Remote(name, repo, version) if alias == repo else Remote(f"{alias}/{name}", "", version)
            shutil.copyfile(store.get(remote, None, None).path, archive)


def _listed(path: Path) -> list[Map]:
    return maps(settings.load(files.read_text(path), str(path))[0], "dependencies") if path.is_file() else []
