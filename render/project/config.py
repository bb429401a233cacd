"""Settings for manifests that are not part of a project: from a file, a KRM function, or the options of a command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from render import settings
from render.errors import Position
from render.fields import FieldPath, dig, string
from render.project.pieces import Folder, Piece
from render.project.settings import StepSettings
from render.system.files import PathLike, read_text
from render.yamlio.source import Source
from render.yamlio.split import load_all


def from_options(**options: Any) -> Piece:
    """The keys are those of a file. One that is empty is left out."""
    return Piece.read({key: value for key, value in options.items() if value}, StepSettings)


def from_file(path: PathLike) -> Piece:
    """A map of settings, a bare list of `protect` entries, or a KRM function's config."""
    data, source = next(load_all(read_text(path), str(path), settings=True), ({}, Source("", str(path))))
    settings.refuse_duplicates(source)
    if isinstance(data, list):
        return Piece.read(
            {"protect": data},
            StepSettings,
            _ListOfEntries(source.text, source.file, source.line),
            (),
            Folder(Path(path).parent),
        )
    prefix: FieldPath = ("spec",) if string(data, "kind") else ()
    return Piece.read(dig(data, *prefix), StepSettings, source, prefix, Folder(Path(path).parent))


class _ListOfEntries(Source):
    """A file that holds only what would stand under `protect`."""

    def position(self, path: FieldPath = ()) -> Position:
        return super().position(path[1:])
