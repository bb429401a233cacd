"""The forms in which the library and the commands take existing manifests."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import describe
from render.kube import stream
from render.kube.document import Document
from render.manifests import salvage
from render.manifests.marks import EXTRA, has_golden_header, is_output
from render.manifests.result import Result
from render.system import files
from render.yamlio.scalars import plain
from render.yamlio.source import Source


class Text(Struct, frozen=True):
    """YAML or JSON that is already in memory, and the name to report it under."""

    text: str
    name: str = "<text>"


Manifest = files.PathLike | Text | Mapping[str, Any] | Result
Manifests = Manifest | Iterable[Manifest]
"""A file or folder, YAML text (a string with a line break), an object, a result, or a list of these."""


def each(manifests: Manifests) -> Iterator[Manifest]:
    if isinstance(manifests, str) and ("\n" in manifests or manifests.startswith("{") or not manifests):
        yield Text(manifests)
    elif isinstance(manifests, str | os.PathLike | Text | Mapping | Result):
        yield manifests
    elif isinstance(manifests, Iterable) and not isinstance(manifests, bytes):
        for item in manifests:
            yield from each(item)
    else:
        raise RenderError(f"cannot read manifests from {describe(manifests)}", "give paths, YAML text or dicts")


def results(manifests: Manifests) -> list[Result]:
    """Only those that are given alone or in a list, since anything else might be read only once."""
    items = manifests if isinstance(manifests, list | tuple) else [manifests]
    nested = [result for item in items if isinstance(item, list | tuple) for result in results(item)]
    return [*(item for item in items if isinstance(item, Result)), *nested]


def read(manifests: Manifests, note: salvage.Note | None = None) -> list[Document]:
    """Documents that are the caller's own to edit. With `note`, a folder is read as far as it can be."""
    documents: list[Document] = []
    seen: set[str] = set()
    for item in each(manifests):
        if isinstance(item, Result):
            documents += (document.copy() for document in item.documents)
        elif isinstance(item, Text):
            documents += stream.parse_source(item.text, item.name)
        elif isinstance(item, Mapping):
            documents += stream.objects(plain(dict(item)), Source("", "<objects>", len(documents) + 1))
        elif os.fspath(item) != os.devnull:
            documents += _read_path(Path(item), seen, note)
    return documents


def read_dump(path: Path) -> list[Document]:
    """What `kubectl get -o yaml` wrote, which may be an empty List."""
    return read(path) if os.path.isdir(path) else stream.parse_source(files.read_text(path), str(path))


def _read_path(given: Path, seen: set[str], note: salvage.Note | None) -> list[Document]:
    """A file that is reached twice, by a link or by its folder, is read once."""
    in_folder = os.path.isdir(given)
    paths = _manifest_files(given) if in_folder else [given]
    fresh = [path for path in paths if files.is_first_visit(path, seen)]
    documents = []
    for path in fresh:
        if note and in_folder:
            documents += salvage.read(path, note)
        else:
            documents += stream.parse_source(files.read_text(path), str(path), in_folder=in_folder)
    if note and in_folder and not is_output(given):
        read_before = {str(path) for path in {*paths} - {*fresh}}
        salvage.note_others(given, {each.source.file for each in documents} | read_before, note)
    if not documents and len(fresh) == len(paths):
        raise RenderError("holds no Kubernetes objects", "name the manifests themselves", Position(str(given)))
    return documents


def _manifest_files(folder: Path) -> list[Path]:
    found = list(files.walk(folder, files.MANIFEST_SUFFIXES))
    return [path for path in found if EXTRA not in path.parts or not _is_extra(path, folder)]


def _is_extra(path: Path, named: Path) -> bool:
    """Whether a file is among a provider's other files, in an output or golden folder at or below `named`."""
    for extra in path.parents:
        if extra.name == EXTRA and extra.parent.is_relative_to(named):
            name = str(path.relative_to(extra.parent))
            return is_output(extra.parent) or has_golden_header(files.peek(path, 1000) or b"", name)
    return False


def by_cluster(manifests: Manifests) -> list[Manifests]:
    """Each target in a folder from `build -o` is a cluster of its own; all else is taken for one cluster's."""
    clusters: list[Manifests] = []
    others: list[Manifest] = []
    for item in each(manifests):
        if isinstance(item, str | os.PathLike) and os.path.isdir(item):
            if built := _built_by_the_project_in(Path(item)):
                clusters += built
                continue
            targets = sorted(filter(is_output, Path(item).glob("[!.]*")))
            if targets and not any(files.walk(Path(item), files.MANIFEST_SUFFIXES, is_output)):
                clusters += targets
                continue
        others.append(item)
    return [*clusters, others] if others or not clusters else clusters


def _built_by_the_project_in(folder: Path) -> list[Path]:
    """A project's own folder stands for its output and its golden files, since its sources are not whole yet."""
    if not (folder / "render.yaml").is_file():
        return []
    built = set()
    for path in files.walk(folder, (".yaml",)):
        if has_golden_header(files.peek(path, 1000) or b"", path.name):
            built.add(path.parent)
        else:
            built.update(filter(is_output, (path.parent, path.parent.parent)))
    return sorted(built - {folder, folder.parent})
