"""Files that get a user started: a new project, the Helm plugin, and the project file's JSON Schema."""

import sys
from pathlib import Path

import msgspec

from render.errors import RenderError
from render.fields import Map
from render.kube import names
from render.project.run import Run
from render.system import files
from render.version import __version__
from render.yamlio.writer import dump


def init(folder: files.PathLike = ".") -> list[Path]:
    """Write a small project, with its golden files, and return what was written. Nothing is overwritten."""
    from render.jobs.runner import Runner
    from render.jobs.test import test
    from render.project.file import Overrides, Project
    from render.system.download import Downloader

    root, example = Path(folder), files.shipped("templates", "init")
    wanted = {root / path.relative_to(example): path for path in files.walk(example, (".yaml", ".j2"))}
    for path in (*wanted, root / "golden"):
        if path.exists() or path.is_symlink():
            raise RenderError(f"{path} already exists", "give a new folder: render init DIR")
    with files.writing(root, "check the path and its permissions"):
        for path, original in wanted.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(original.read_bytes())
    project = Project(root)
    test(Runner(Run(Downloader())), project, project.select([], Overrides()), update=True)
    return [*wanted, root / "golden"]


def helm_plugin() -> Path:
    """A folder for `helm plugin install`. It names this very Python, so the plugin works whatever is on PATH."""
    from platformdirs import user_data_path

    folder = user_data_path("manifest-render") / "helm" / names.digest(sys.executable) / "render"
    # -P keeps a folder named `render` in the working directory from being imported in our place.
    command = {"command": sys.executable, "args": ["-P", "-c", "from render.cli import run_inject; run_inject()"]}
    plugin = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": "render",
        "version": __version__,
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [command]},
    }
    with files.writing(folder, "set XDG_DATA_HOME to a folder that you can write to"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "plugin.yaml").write_text(dump(plugin), encoding="utf-8")
    return folder


def project_schema() -> Map:

    from render.options.keys import ProjectSettings

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(ProjectSettings)}
