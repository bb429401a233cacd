"""The forms in which the library and the commands take existing manifests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from render.errors import Position, RenderError
from render.fields import describe
from render.kube import stream
from render.kube.document import Document
from render.manifests.result import Result
from render.system import files
from render.system.folders import EXTRA, is_output
from render.yamlio.scalars import plain
from render.yamlio.source import Source


class Text(NamedTuple):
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


def read(manifests: Manifests) -> list[Document]:
    """Documents that are the caller's own to edit."""
    documents: list[Document] = []
    seen: set[Path] = set()
    for item in each(manifests):
        if isinstance(item, Result):
            documents += (document.copy() for document in item.documents)
        elif isinstance(item, Text):
            documents += stream.parse(item.text, item.name)
        elif isinstance(item, Mapping):
            documents += stream.objects(plain(dict(item)), Source("", "<objects>", len(documents) + 1))
        else:
            in_folder = os.path.isdir(item)
            for path in _manifest_files(Path(item)) if in_folder else [Path(item)]:
                if path not in seen:
                    seen.add(path)
                    documents += stream.parse(files.read_text(path), str(path), skip_others=in_folder)
    return documents


def _manifest_files(folder: Path) -> list[Path]:
    def is_extra(inner: Path) -> bool:
        return inner.name == EXTRA and is_output(inner.parent)

    if found := list(files.walk(folder, files.MANIFEST_SUFFIXES, is_extra)):
        return found
    raise RenderError("holds no *.yaml, *.yml or *.json files", "name the manifests themselves", Position(str(folder)))


def by_cluster(manifests: Manifests) -> list[Manifests]:
    """Each target in a folder from `build -o` is a cluster of its own; all else is taken for one cluster's."""
    clusters: list[Manifests] = []
    others: list[Manifest] = []
    for item in each(manifests):
        if isinstance(item, str | os.PathLike) and os.path.isdir(item):
            targets = sorted(filter(is_output, Path(item).glob("[!.]*")))
            if targets and not any(files.walk(Path(item), files.MANIFEST_SUFFIXES, is_output)):
                clusters += targets
                continue
        others.append(item)
    return [*clusters, others] if others or not clusters else clusters
