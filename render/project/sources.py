"""Reading what a target names: files, folders, templates, URLs, Helm charts, kustomizations and patches."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from msgspec import Struct

from render.errors import RenderError
from render.kube import stream
from render.kube.document import Document
from render.options.sections import Item
from render.project import kustomize
from render.project.context import Context
from render.project.entries import SourceEntry
from render.project.file import Target
from render.project.generated import Generated
from render.project.run import Run
from render.system import files
from render.system.download import shown
from render.transform.patches import Patch, PatchSettings
from render.yamlio.split import load_all
from render.yamlio.writer import dump

if TYPE_CHECKING:
    from render.project.chart_calls import Call
    from render.templating.pieces import Output


_FETCHES_AT_ONCE = 8


class Input(Struct, frozen=True):
    """What a source gives, before it is parsed: text, a template's output, or what helm is to be asked."""

    content: str | Output | Call
    name: str = ""
    in_folder: bool = False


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

    def load(self, entry: SourceEntry) -> list[Loaded]:
        found = [self._parse(each, entry) for each in self.inputs(entry)]
        # A template or a chart may well decide to write nothing.
        if found and all(each.origin == "plain" and not each.documents for each in found):
            raise RenderError("the source holds no Kubernetes objects", "check what wrote it, or drop the source")
        return found

    def _parse(self, given: Input, entry: SourceEntry) -> Loaded:
        if isinstance(given.content, str):
            return Loaded(stream.parse_source(given.content, given.name, in_folder=given.in_folder), "plain")
        if given.name:
            output = cast("Output", given.content)
            return Loaded(stream.parse(output.text, given.name, output), "template")
        context, call = self._context, cast("Call", given.content)
        context.note_what_is_read(entry, call)
        lock = context.target.lock
        if call.is_remote and lock and lock.is_format_1 and not context.lock.is_gathering:
            self.notes.append(f"the chart {call.name} is not locked; run `render lock`")
        documents, notes = context.run.charts.render(call)
        self.notes += notes
        return Loaded(documents, "helm")

    def inputs(self, entry: SourceEntry) -> list[Input]:
        self._context.source_namespace = entry.settings.namespace
        try:
            self._context.inputs.append(found := list(self._inputs(entry)))
            return found
        finally:
            self._context.source_namespace = ""

    def _inputs(self, entry: SourceEntry) -> Iterator[Input]:
        source, folder, vendor = entry.settings, entry.folder, self._context.target.vendor
        if source.url:
            yield Input(self._context.downloader.text(source.url, source.sha256, vendor), shown(source.url))
        elif chart := entry.chart:
            yield self._chart(chart, entry)
        elif source.kustomize:
            yield self._kustomization(folder / source.kustomize)
        elif "*" in source.path:
            paths = [path for path in folder.glob(source.path) if not self._generated.has(path, folder.path)]
            if not paths:
                raise RenderError(f"no file matches {source.path}", "check the pattern")
            yield from self._matches(paths, entry)
        else:
            yield from self._path(folder / source.path, entry)

    def _matches(self, paths: list[Path], entry: SourceEntry) -> Iterator[Input]:
        """`**` matches a folder and all in it, and reading the folder covers those."""
        folders: set[Path] = set()
        for path in paths:
            if folders.isdisjoint(path.parents):
                folders.add(path)
                yield from self._path(path, entry)

    def _path(self, path: Path, entry: SourceEntry) -> Iterator[Input]:
        if not os.path.isdir(path):
            yield from self._file(path, path.parent, in_folder=False)
        elif (path / "Chart.yaml").is_file():
            yield self._chart(path, entry)
        elif any((path / name).is_file() for name in kustomize.FILE_NAMES):
            yield self._kustomization(path)
        else:
            found = files.walk(path, (*files.MANIFEST_SUFFIXES, ".j2"), skip=lambda folder: folder.name.startswith("_"))
            wanted = [each for each in found if not each.name.startswith("_") and not self._generated.has(each, path)]
            if not wanted:
                raise RenderError(f"{path} holds no manifests", "add *.yaml or *.j2 files, or drop the source")
            for each in wanted:
                yield from self._file(each, path, in_folder=True)

    def _file(self, path: Path, root: Path, in_folder: bool) -> Iterator[Input]:
        if not files.is_first_visit(path, self._seen[self._context.source_namespace]):
            return
        text = files.read_text(path)
        if path.suffix == ".j2" and text.strip():
            self._context.has_reader = True
            yield Input(self._context.expand(path, root=root), str(path))
        else:
            yield Input(text, str(path), in_folder)

    def _chart(self, chart: Path | str, entry: SourceEntry) -> Input:
        from render.project.chart_calls import call_for

        call = call_for(entry, chart, self._context.target, self._context.run)
        self._context.charts.append((entry, call))
        self._context.target.decrypted.extend(text for layer in call.own for _, text in layer.decrypted)
        return Input(call)

    def _kustomization(self, folder: Path) -> Input:
        return Input(kustomize.build(folder, self._context.downloader.offline), f"{folder} (kustomize build)")


def prepare_charts(run: Run, targets: Sequence[Target], workers: int) -> None:
    """Fetch and render the targets' charts ahead of their builds: on every core, and once for all that ask the same.

    An error is left for the build to report, with its place.
    """
    if not (charts := charts_of(targets)):
        return
    from render.project.chart_calls import call_for

    fetch_charts(run, targets)
    calls = []
    for entry, chart, target in charts:
        with suppress(RenderError):
            calls.append(call_for(entry, chart, target, run))
    if len(calls) > 1:
        run.charts.prepare(calls, workers)


def fetch_charts(run: Run, targets: Sequence[Target]) -> None:
    if not (remote := [(entry, target) for entry, chart, target in charts_of(targets) if isinstance(chart, str)]):
        return
    from concurrent.futures import ThreadPoolExecutor

    from render.project.chart_calls import stored_chart

    _ = run.chart_store  # Made here, so that the threads share one.
    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        for entry, target in remote:
            pool.submit(stored_chart, entry, target, run)


def charts_of(targets: Sequence[Target]) -> list[tuple[SourceEntry, Path | str, Target]]:
    charts = []
    for target in targets:
        with suppress(RenderError):
            charts += [(entry, chart, target) for entry in target.sources if (chart := entry.chart)]
    return charts


def _as_patch(entry: str | PatchSettings) -> PatchSettings:
    return PatchSettings(path=entry) if isinstance(entry, str) else entry


def patch_input(item: Item, context: Context) -> Input:
    context.inputs.append([found := _read_patch(item, context)])
    return found


def _read_patch(item: Item, context: Context) -> Input:
    entry, inline = _as_patch(item.value), item.raw("patch")
    if bool(entry.path) == (inline is not None):
        raise RenderError("a patch needs one of `path` and `patch`", "give exactly one")
    if not entry.path:  # As text, so that it reads as manifests do, with Kubernetes' numbers and placeholders' quoting.
        return Input(inline if isinstance(inline, str) else dump(inline), f"{item.position() or '<patches>'} (patch)")
    path = item.section.folder / entry.path
    if path.suffix == ".j2":
        context.has_reader = True
        return Input(context.expand(path), str(path))
    return Input(files.read_text(path), str(path))


def load_patches(item: Item, context: Context) -> list[Patch]:
    """The patches of one entry."""
    entry, given = _as_patch(item.value), patch_input(item, context)
    if isinstance(given.content, str):
        if not (found := list(load_all(given.content, given.name))):
            raise RenderError("the patch is empty", "write it, or drop the entry")
    else:  # A template may well decide to write no patch.
        output = cast("Output", given.content)
        found = list(load_all(output.text, given.name, slots=output))
    for _, source in found:
        stream.refuse_run_together(source)
    return [Patch(body, entry, source.position if entry.path else item.position) for body, source in found]
