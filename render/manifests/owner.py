"""Who wrote a folder. Nothing is deleted, replaced or skipped unless its owner can be shown."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from render.errors import RenderError

NO_PROJECT = "--provider"


class Owner(Struct, frozen=True):
    """One target of one project."""

    project: str
    """The way to the project file from the root that holds the targets' folders, so that the two can move together."""
    target: str

    @classmethod
    def of(cls, root: Path, project_file: Path | None, target: str) -> Owner:
        if project_file is None:
            return cls(NO_PROJECT, target)
        return cls(_way(root.absolute(), project_file.absolute()), target)

    def is_neighbour_of(self, other: Owner, root: Path) -> bool:
        """Whether this is of another project that is still there, and not of the same one before it moved."""
        return self.project != other.project and (self.project == NO_PROJECT or (root / self.project).is_file())

    def refuse_takeover(self, by: Owner, root: Path, fix: str) -> None:
        if self.is_neighbour_of(by, root):
            who = (
                f"`render build {NO_PROJECT}`" if self.project == NO_PROJECT else os.path.normpath(root / self.project)
            )
            raise RenderError(f"{root / by.target} was written by {who}, which has a target of the same name", fix)


@lru_cache(maxsize=64)
def _way(root: Path, project_file: Path) -> str:
    way = os.path.relpath(project_file.parent.resolve() / project_file.name, root.resolve())
    return way.encode(errors="replace").decode().replace("\n", "?")
