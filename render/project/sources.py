"""Reading what a target names: files, folders, templates, URLs, Helm charts, kustomizations and patches."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from render.errors import RenderError
from render.kube import stream
from render.kube.document import Document
from render.project.context import Context
from render.project.file import Target
from render.project.generated import Generated
from render.project.pieces import Item
from render.project.run import Run
from render.project.settings import SourceSettings
from render.system import files, programs
from render.system.download import is_url, shown
from render.transform.patches import Patch, PatchSettings
from render.yamlio.split import load_all
from render.yamlio.writer import dump

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Loaded(NamedTuple):
    documents: list[Document]
    origin: Literal["template", "plain", "helm"]


class Sources:
    """Reads the sources of one target. A file that several of them reach is read once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._generated = Generated(context.target)
        self._seen: dict[str, set[str]] = defaultdict(set)
        """By the namespace of the source."""
        self.notes: list[str] = []

    def load(self, item: Item) -> list[Loaded]:
        source = as_source(item.value)
        self._context.source_namespace = source.namespace
        found = list(self._load(source, item))
        self._context.source_namespace = ""
        # A template or a chart may well decide to write nothing.
        if found and all(each.origin == "plain" and not each.documents for each in found):
            raise RenderError("the source holds no Kubernetes objects", "check what wrote it, or drop the source")
        return found

    def _load(self, source: SourceSettings, item: Item) -> Iterator[Loaded]:
        folder = item.piece.folder
        if source.url:
            text = self._context.downloader.text(source.url, source.sha256)
            yield Loaded(stream.parse_source(text, shown(source.url)), "plain")
        elif chart := _chart_of(source, folder):
            yield self._chart(chart, source, item)
        elif source.kustomize:
            yield _kustomize(folder / source.kustomize)
        elif "*" in source.path:
            import glob

            matches = sorted(glob.glob(source.path, root_dir=folder, recursive=True))
            paths = [folder / match for match in matches if not self._generated.has(folder / match, folder)]
            if not paths:
                raise RenderError(f"no file matches {source.path}", "check the pattern")
            yield from self._matches(paths, source, item)
        else:
            yield from self._path(folder / source.path, source, item)

    def _matches(self, paths: list[Path], source: SourceSettings, item: Item) -> Iterator[Loaded]:
        """`**` matches a folder and all in it, and reading the folder covers those."""
        folders: set[Path] = set()
        for path in paths:
            if folders.isdisjoint(path.parents):
                folders.add(path)
                yield from self._path(path, source, item)

    def _path(self, path: Path, source: SourceSettings, item: Item) -> Iterator[Loaded]:
        if not os.path.isdir(path):
            yield from self._file(path, path.parent, in_folder=False)
        elif (path / "Chart.yaml").is_file():
            yield self._chart(path, source, item)
        elif any((path / name).is_file() for name in KUSTOMIZATIONS):
            yield _kustomize(path)
        else:
            found = files.walk(path, (*files.MANIFEST_SUFFIXES, ".j2"), skip=lambda folder: folder.name.startswith("_"))
            wanted = [each for each in found if not each.name.startswith("_") and not self._generated.has(each, path)]
            if not wanted:
                raise RenderError(f"{path} holds no manifests", "add *.yaml or *.j2 files, or drop the source")
            for each in wanted:
                yield from self._file(each, path, in_folder=True)

    def _file(self, path: Path, root: Path, in_folder: bool) -> Iterator[Loaded]:
        if not files.is_first_visit(path, self._seen[self._context.source_namespace]):
            return
        text = files.read_text(path)
        if path.suffix == ".j2" and text.strip():
            self._context.has_reader = True
            yield Loaded(self._context.render(path, root=root), "template")
        else:
            yield Loaded(stream.parse_source(text, str(path), in_folder=in_folder), "plain")

    def _chart(self, chart: Path | str, source: SourceSettings, item: Item) -> Loaded:
        from render.project.helm import Call

        context = self._context
        if context.downloader.offline and not isinstance(chart, Path):
            fix = "run without --offline, or `helm pull` the chart and name the file"
            raise RenderError(f"helm would download {shown(chart)}", fix)
        call = Call.of(chart, source, item.piece, context.target)
        context.has_reader |= source.values is None or bool(source.values_key)
        context.values_read |= context.run.charts.values_read(call, source, context.values.data)
        documents, notes = context.run.charts.render(call)
        self.notes += notes
        return Loaded(documents, "helm")


def as_source(entry: str | SourceSettings) -> SourceSettings:
    if isinstance(entry, str):
        return SourceSettings(url=entry) if is_url(entry) else SourceSettings(path=entry)
    return entry


def _chart_of(source: SourceSettings, folder: Path) -> Path | str:
    """A path, or a name for helm to look up. Empty for a source that is no chart."""
    if source.helm:
        return folder / source.helm if os.path.exists(folder / source.helm) and not source.repo else source.helm
    return folder / source.path if source.path and os.path.isfile(folder / source.path / "Chart.yaml") else ""


def prepare_charts(run: Run, targets: Iterable[Target], workers: int) -> None:
    """Render the targets' charts ahead of their builds: on every core, and once for all that ask the same."""
    calls = []
    for target in targets:
        for item in target.settings.entries("sources"):
            chart = _chart_of(source := as_source(item.value), item.piece.folder)
            if chart and (isinstance(chart, Path) or not run.downloader.offline):
                from render.project.helm import Call

                with suppress(RenderError):  # The build will say it, with its place.
                    calls.append(Call.of(chart, source, item.piece, target))
    if len(calls) > 1:
        run.charts.prepare(calls, workers)


def _kustomize(folder: Path) -> Loaded:
    text = programs.run("kustomize", "build", programs.operand(folder))
    return Loaded(stream.parse_source(text, f"{folder} (kustomize build)"), "plain")


def load_patches(item: Item, context: Context) -> list[Patch]:
    """The patches of one entry."""
    entry: PatchSettings = PatchSettings(path=item.value) if isinstance(item.value, str) else item.value
    inline, path = item.raw("patch"), item.piece.folder / entry.path
    if bool(entry.path) == (inline is not None):
        raise RenderError("a patch needs one of `path` and `patch`", "give exactly one")
    if path.suffix == ".j2":
        context.has_reader = True
        output = context.expand(path)
        found = list(load_all(output.text, str(path), slots=output))
    elif entry.path:
        found = list(load_all(files.read_text(path), str(path)))
    else:  # Through text, so that it reads as manifests do, with Kubernetes' numbers and placeholders' quoting.
        found = list(load_all(inline if isinstance(inline, str) else dump(inline), f"{item.position()} (patch)"))
    if not found and path.suffix != ".j2":  # A template may well decide to write no patch.
        raise RenderError("the patch is empty", "write it, or drop the entry")
    for _, source in found:
        stream.refuse_run_together(source)
    return [Patch(body, entry, source.position if entry.path else item.position) for body, source in found]
