"""Replacing folders so that a kill, a full disk or a second writer leaves each one whole, old or new.

The new folder is built beside the old one, with the user's own files linked into it, and the two are
exchanged in one system call.
"""

from __future__ import annotations

import fcntl
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from render.errors import RenderError
from render.system.files import writing

EXTRA = "extra"
OUTPUT_INDEX = ".render-files"
_STAGING = ".render-staging"
_SET_ASIDE = ".old"


class Staged(NamedTuple):
    name: str
    ours: frozenset[str]
    """The files of the old folder that are superseded or stale. All else in it is the user's."""


def is_output(folder: Path) -> bool:
    """Whether `build -o` wrote a target into this folder."""
    return (folder / OUTPUT_INDEX).exists()


def stage(root: Path, name: str, files: dict[str, bytes], ours: Collection[str]) -> Staged | None:
    """Prepare `root/name` to hold `files` in place of `ours`. None if it already does."""
    old, new = root / name, root / _STAGING / name
    if old.is_symlink() or (old.exists() and not old.is_dir()):
        raise RenderError(f"{old} is in the way: it is not a plain folder", "move it, or write somewhere else")
    unchanged = {path for path, data in files.items() if read(old, path) == data} if old.exists() else set()
    if len(unchanged) == len(files) and files.keys() >= set(ours) and (old.exists() or not files):
        return None
    with writing(old):
        new.mkdir()
        for path, data in files.items():
            if "/" in path:
                (new / path).parent.mkdir(parents=True, exist_ok=True)
            if path in unchanged:
                _link(old / path, new / path)
            else:
                with open(f"{new}/{path}", "xb", buffering=0) as file:
                    while data:
                        data = data[file.write(data) :]
    return Staged(name, frozenset({*ours, *unchanged}))


def read(folder: Path, path: str) -> bytes | None:
    try:
        with open(f"{folder}/{path}", "rb", buffering=0) as file:
            return file.read()
    except (OSError, ValueError):
        return None


@contextmanager
def transaction(root: Path) -> Iterator[list[Staged | None]]:
    """Hold `root` against other writers. What is added to the list takes effect if the block succeeds."""
    staging = root / _STAGING
    with writing(root):
        missing = [folder for folder in (root, *root.parents) if not folder.exists()]
        lock = _lock(root)
    try:
        with writing(root):
            _clear(staging)
            staging.mkdir()
        staged: list[Staged | None] = []
        yield staged
        with writing(root):
            for each in filter(None, staged):
                _carry_over(root / each.name, staging / each.name, each.ours)
            for each in filter(None, staged):
                _swap(staging / each.name, root / each.name)
    finally:
        with suppress(OSError):
            _clear(staging)
            for folder in missing:
                folder.rmdir()  # Only goes if nothing was written.
        os.close(lock)


def _lock(root: Path) -> int:
    while True:
        root.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(root, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)  # The writer before us failed, and took back the folder that it had made.


def _carry_over(old: Path, new: Path, ours: frozenset[str], prefix: str = "") -> None:
    if not old.is_dir():
        return
    entries = list(os.scandir(old))
    for entry in entries:
        path, there = prefix + entry.name, new / entry.name
        if entry.is_dir(follow_symlinks=False) and not there.is_file():
            _carry_over(Path(entry), there, ours, path + "/")
        elif path not in ours:
            if there.exists():
                raise RenderError(
                    f"{entry.path} is in the way, and was not written by render", "move it, or write somewhere else"
                )
            new.mkdir(parents=True, exist_ok=True)
            _link(Path(entry), there)
    if prefix and not entries:
        new.mkdir(parents=True, exist_ok=True)
    if new.exists():
        new.chmod(old.stat().st_mode)


def _link(existing: Path, new: Path) -> None:
    try:
        os.link(existing, new, follow_symlinks=False)
    except OSError:  # Some file systems have no hard links.
        import shutil

        shutil.copy2(existing, new, follow_symlinks=False)


def _swap(new: Path, old: Path) -> None:
    if not old.exists():
        new.rename(old)
    elif not _exchange(new, old):
        aside = new.parent / _SET_ASIDE
        aside.mkdir(exist_ok=True)
        old.rename(aside / old.name)  # `_clear` puts it back if we die here.
        new.rename(old)
    with suppress(OSError):
        old.rmdir()  # Only goes if it is left empty.


def _exchange(one: Path, other: Path) -> bool:
    import ctypes

    library, paths = ctypes.CDLL(None), (bytes(one), bytes(other))
    if hasattr(library, "renameat2"):  # Linux: AT_FDCWD and RENAME_EXCHANGE.
        return bool(library.renameat2(-100, paths[0], -100, paths[1], 2) == 0)
    return hasattr(library, "renamex_np") and library.renamex_np(*paths, 2) == 0  # macOS: RENAME_SWAP.


def _clear(staging: Path) -> None:
    if not staging.exists():
        return
    for folder in (staging / _SET_ASIDE).glob("*"):
        if (staging / folder.name).exists() and not (staging.parent / folder.name).exists():
            folder.rename(staging.parent / folder.name)
    if any(staging.iterdir()):
        import shutil

        shutil.rmtree(staging)
    else:
        staging.rmdir()
