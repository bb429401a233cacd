"""The forms in which the library and the commands take existing manifests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from render import files, stream
from render.document import Document
from render.errors import Position, RenderError
from render.fields import describe
from render.folders import OUTPUT_INDEX
from render.result import Result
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
    found = list(
        files.walk(
            folder,
            files.MANIFEST_SUFFIXES,
            lambda inner: inner.name == "extra" and inner.with_name(OUTPUT_INDEX).exists(),
        )
    )
    if not found:
        raise RenderError(
            "holds no *.yaml, *.yml or *.json files", "name the manifests themselves", Position(str(folder))
        )
    return found


def by_cluster(manifests: Manifests) -> list[Manifests]:
    """Each target that `build -o` wrote belongs to a cluster of its own; all else is taken for one cluster's."""
    targets: list[Manifests] = []
    others: list[Manifest] = []
    for item in each(manifests):
        folder = Path(item) if isinstance(item, str | os.PathLike) else None
        entries = (
            sorted(each for each in folder.iterdir() if each.name[0] != ".") if folder and os.path.isdir(folder) else []
        )
        written = [entry for entry in entries if (entry / OUTPUT_INDEX).exists()]
        if written:
            targets += written
            others += [each for each in entries if each.suffix in files.MANIFEST_SUFFIXES]
            others += [
                each
                for each in entries
                if each.is_dir()
                and not (each / OUTPUT_INDEX).exists()
                and any(files.walk(each, files.MANIFEST_SUFFIXES))
            ]
        else:
            others.append(item)
    return [*targets, others] if others or not targets else targets
