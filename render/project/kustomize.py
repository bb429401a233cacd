"""A kustomization as a source, built by the user's own kustomize."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from render.errors import Position, RenderError
from render.fields import everything, maps, string, strings
from render.system import files, programs
from render.system.download import is_url, shown
from render.yamlio.split import load_all

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

# The entries of these are files or folders, which may be in a git repository.
_INCLUDES = ("resources", "bases", "components")
_PLUGINS = ("generators", "transformers", "validators")
# Those of these, at any depth, are files that may be URLs.
_FILES = ("path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge")


def build(folder: Path, offline: bool) -> str:
    if offline:  # kustomize has no such switch.
        _refuse_downloads(folder, set())
    return programs.run("kustomize", "build", "--enable-helm", programs.operand(folder))


def _refuse_downloads(folder: Path, seen: set[str], holds_plugins: bool = False) -> None:
    file = next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)
    if file is None or not files.is_first_visit(file, seen):
        return
    for data, source in load_all(files.read_text(file), str(file)):
        _refuse_urls(data, source.position())
        home = folder / (string(data, "helmGlobals", "chartHome") or "charts")
        for chart in maps(data, "helmCharts"):
            name, version = string(chart, "name"), chart.get("version")
            if chart.get("repo") and not (home / (f"{name}-{version}" if version else "") / name).is_dir():
                raise _not_local(f"the chart {name}", source.position(("helmCharts",)))
        for field in (*_INCLUDES, *_PLUGINS):
            are_plugins = holds_plugins or field in _PLUGINS
            for entry in strings(data, field):
                if "\n" in entry:
                    _refuse_urls_in(entry, str(file))
                elif os.path.isdir(folder / entry):
                    _refuse_downloads(folder / entry, seen, are_plugins)
                elif not os.path.exists(folder / entry):
                    raise _not_local(entry, source.position((field,)))
                elif are_plugins:
                    _refuse_urls_in(files.read_text(folder / entry), str(folder / entry))


def _refuse_urls_in(text: str, file: str) -> None:
    for data, source in load_all(text, file):
        _refuse_urls(data, source.position())


def _refuse_urls(data: Any, at: Position) -> None:
    for entry in _named_files(data):
        if is_url(entry) and "\n" not in entry:
            raise _not_local(entry, at)


def _named_files(data: Any) -> Iterator[str]:
    for holder, key in everything(data):
        if key in _FILES:
            yield from strings([holder[key]]) or strings(holder[key])


def _not_local(entry: str, at: Position) -> RenderError:
    cause = f"{shown(entry)} is not a local file or folder, so kustomize would download it"
    return RenderError(cause, "run without --offline, or make a local copy with `kustomize localize`", at)
