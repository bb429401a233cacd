"""Holding objects to a folder of golden files, one for each object."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

from render.compare.differences import compare
from render.compare.masks import Mask, masked
from render.errors import Position, RenderError
from render.kube import stream
from render.kube.document import Document
from render.manifests.output import file_names
from render.system import files, folders
from render.system.folders import Staged


class Outcome(NamedTuple):
    target: str
    status: Literal["passed", "failed", "updated"]
    report: str = ""


def _header(name: str) -> str:
    """The first line names the file itself, so a copy that the user makes is not taken for ours.

    A list of our files would serve too, but it would be the one file on which every backport conflicts.
    """
    return f"# render golden file: {name}\n"


class Golden:
    """The comparison of some objects with one folder."""

    def __init__(self, folder: Path, documents: list[Document], masks: list[Mask]) -> None:
        self.folder = folder
        self._masks = masks
        recorded = [masked(document, masks, secrets=True) for document in documents]
        self._documents = dict(zip(file_names(documents), recorded, strict=True))
        self._wanted = {name: (_header(name) + each.to_yaml()).encode() for name, each in self._documents.items()}
        self._on_disk = {
            str(path.relative_to(folder)): folders.read(path.parent, path.name) or b""
            for path in (files.walk(folder, (".yaml", ".yml")) if folder.is_dir() else ())
        }
        self._stored: dict[str, list[Document]] = {}
        self._broken: dict[str, str] = {}
        self._settled = {name for name, data in self._on_disk.items() if data == self._wanted.get(name)}
        for name in sorted(self._on_disk.keys() - self._settled):
            self._read(name)

    def _is_ours(self, name: str) -> bool:
        return name in self._wanted or _header(name).rstrip().encode() in self._on_disk[name][:1000].splitlines()

    def _read(self, name: str) -> None:
        path = str(self.folder / name)
        try:
            found = stream.parse(files.decode(self._on_disk[name], path), path, skip_others=not self._is_ours(name))
            if not found and (self._is_ours(name) or not self._on_disk[name].strip()):
                raise RenderError("the golden file is empty", at=Position(path))
            self._stored[name] = [masked(document, self._masks, secrets=True) for document in found]
        except RenderError as error:
            self._broken[name] = f"{error.at or path}: {error.cause}"

    def problems(self) -> list[str]:
        """All that keeps the objects from matching. Empty if they do."""
        if not self._wanted and not self._on_disk:
            return [f"{self.folder}: there are no objects to hold to golden files"]
        if not self._on_disk:
            return [f"{self.folder}: there are no golden files"]
        stored = [document for found in self._stored.values() for document in found]
        current = [
            each for name, each in self._documents.items() if name not in self._settled and name not in self._broken
        ]
        return [*self._broken.values(), *map(str, compare(stored, current))]

    def stage(self) -> Staged | None:
        """Prepare the update. A file whose object is equal keeps its bytes, comments and all."""
        contents = dict(self._wanted)
        for name, found in self._stored.items():
            if name in contents and not compare(found, [self._documents[name]]):
                contents[name] = self._on_disk[name]
        return folders.stage(self.folder.parent, self.folder.name, contents, list(filter(self._is_ours, self._on_disk)))

    def strangers(self) -> list[str]:
        """Files that fail the comparison, but that an update will not delete, since it did not write them."""
        failing = [*self._broken, *(name for name, found in self._stored.items() if found)]
        return [
            f"{self.folder / name}: render did not write this file; move or delete it"
            for name in failing
            if not self._is_ours(name)
        ]

    def holds_our_files(self) -> bool:
        return any(map(self._is_ours, self._on_disk))
