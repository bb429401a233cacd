"""Providers and checks from other packages, found through entry points."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from render.errors import RenderError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


@cache
def entry_points(group: str) -> dict[str, EntryPoint]:
    if not _is_mentioned(group):
        return {}
    from importlib import metadata

    return {entry.name: entry for entry in metadata.entry_points(group=group)}


def _is_mentioned(group: str) -> bool:
    """A quick look ahead, since importing `importlib.metadata` would add a fifth to a small build."""
    for folder in sys.path:
        if folder.endswith((".zip", ".whl", ".pyz", ".pex")) and Path(folder).is_file():
            return True
        with suppress(OSError):
            for name in os.listdir(folder or "."):
                if name.endswith("-info"):
                    with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as file:
                        if group.encode() in file.read():
                            return True
    return False


def load(entry: EntryPoint, expected: type[T]) -> T:
    fix = f"repair or uninstall the package that provides {entry.value}"
    try:
        loaded = entry.load()
    except Exception as error:
        raise RenderError(f"cannot load the plug-in `{entry.name}`: {error!r}", fix) from error
    if not isinstance(loaded, expected):
        raise RenderError(f"the plug-in `{entry.name}` is not a {expected.__name__}", fix)
    return loaded
