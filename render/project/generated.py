"""Telling a project's own output and golden files from its sources, where the two share a folder."""

import os
from pathlib import Path

from render.manifests.marks import EXTRA, Index, has_golden_header, read_index
from render.manifests.owner import Owner
from render.project.file import Target
from render.system.files import peek


class Generated:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._indexes: dict[Path, Index | None] = {}

    def has(self, path: Path, source: Path) -> bool:
        """Whether this project can be shown to have written a file, which was found below the folder `source`."""
        folders = [path.parent, path.parent.parent, *(each.parent for each in path.parents if each.name == EXTRA)]
        return any(self._is_output(path, each, source) or self._is_golden(path, each) for each in folders)

    def _is_output(self, path: Path, folder: Path, source: Path) -> bool:
        if folder not in self._indexes:
            self._indexes[folder] = read_index(folder)
        index = self._indexes[folder]
        if index is None or str(path.relative_to(folder)) not in index.checksums:
            return False
        real = folder.resolve()
        if folder == source and real.name != self._target.name:
            return False  # Another target's output, named as a source on purpose.
        if index.owner is None:
            return True
        ours = Owner.of(real.parent, self._target.project_file, real.name)
        return index.owner.target == real.name and not index.owner.is_neighbour_of(ours, real.parent)

    def _is_golden(self, path: Path, folder: Path) -> bool:
        project = self._target.project
        if project is None or os.path.realpath(folder / "..") != os.path.realpath(project.golden_root):
            return False
        return has_golden_header(peek(path, 1000) or b"", str(path.relative_to(folder)))
