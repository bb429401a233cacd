"""Replacing folders so that a kill, a full disk or a second writer leaves each one whole, old or new.

The new folder is built beside the old one, with the user's own files linked into it, and the two are exchanged in
one system call. If one exchange fails, those before it are undone. Before a folder is thrown away, whatever was
saved in it in the meantime is moved to the one that stays.
"""

import fcntl
import json
import os
import signal
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from render.errors import RenderError
from render.system.files import peek, write_new, writing

_STAGING = ".render-staging"
_JOURNAL = ".journal"
"""For each folder, the files in it that are ours. With it, the next run can tidy up after a kill."""
_SET_ASIDE = ".old"
OTHERS_MAY_READ = 0o077

Stamp = tuple[int, int]
"""A file's time and size, which show that it has been saved again."""


class Staged(Struct, frozen=True):
    name: str
    written: list[str]
    superseded: dict[str, Stamp]
    """Our files in the old folder. All else in it is the user's."""


def stage(
    root: Path, name: str, files: dict[str, bytes], ours: Collection[str], private: Collection[str] = ()
) -> Staged | None:
    """Prepare `root/name` to hold `files` in place of `ours`. None if it already does.

    Only their owner may read the `private` files.
    """
    old, new = root / name, root / _STAGING / name
    if old.is_symlink() or (old.exists() and not old.is_dir()):
        raise RenderError(f"{old} is in the way: it is not a plain folder", "move it, or write somewhere else")
    found = _statuses(old, {*files, *ours}) if old.exists() else {}
    equal = {path for path in found if path in files and peek(f"{old}/{path}") == files[path]}
    kept = {path for path in equal if not (path in private and found[path].st_mode & OTHERS_MAY_READ)}
    if kept == found.keys() == files.keys():
        return None
    with writing(old):
        new.mkdir()
        for path, data in files.items():
            if "/" in path:
                (new / path).parent.mkdir(parents=True, exist_ok=True)
            if path in kept:
                _link(old / path, new / path)
            else:
                mode = found[path].st_mode & 0o666 if path in found else 0o666
                write_new(f"{new}/{path}", data, 0o600 if path in private else mode)
    superseded = {path: _stamp(status) for path, status in found.items() if path in ours or path in equal}
    return Staged(name, list(files), superseded)


def _statuses(folder: Path, paths: Collection[str]) -> dict[str, os.stat_result]:
    found = {}
    for path in paths:
        with suppress(OSError, ValueError):
            found[path] = os.lstat(f"{folder}/{path}")
    return found


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_size


@contextmanager
def transaction(root: Path) -> Iterator[list[Staged | None]]:
    """Hold `root` against other writers. What is added to the list takes effect if the block succeeds."""
    with writing(root):
        real = root.resolve()  # The working directory may be in a folder that is about to move.
        missing = [folder for folder in (real, *real.parents) if not folder.exists()]
        lock = _lock(real)
    try:
        with writing(root):
            _tidy_up(real)
            (real / _STAGING).mkdir()
        staged: list[Staged | None] = []
        yield staged
        with _uninterrupted():
            _commit(real, root, [each for each in staged if each])
    finally:
        with suppress(OSError):
            _tidy_up(real)
            for folder in missing:
                folder.rmdir()  # Only goes if nothing was written.
        os.close(lock)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Hold a folder against other writers."""
    lock = _lock(folder)
    try:
        yield
    finally:
        os.close(lock)


def _lock(root: Path) -> int:
    while True:
        root.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(root, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)  # The writer before us failed, and took back the folder that it had made.


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C, or a CI job that is cancelled, takes effect afterwards."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _commit(root: Path, shown: Path, folders: list[Staged]) -> None:
    staging = root / _STAGING
    with writing(shown):
        working = Path.cwd()
        journal = {each.name: [*each.written, *each.superseded] for each in folders}
        write_new(staging / _JOURNAL, json.dumps(journal).encode())
    swapped: list[Staged] = []
    try:
        for each in folders:
            with writing(shown / each.name):
                _carry_over(root / each.name, staging / each.name, each.superseded)
                _swap(staging / each.name, root / each.name)
            swapped.append(each)
    except BaseException:
        for each in swapped:
            with suppress(OSError):
                _swap(staging / each.name, root / each.name)
        raise
    for each in folders:
        with suppress(OSError):
            if working.is_relative_to(root / each.name):
                _move_back_in(staging / each.name, root / each.name, each)


def _carry_over(old: Path, new: Path, superseded: dict[str, Stamp], prefix: str = "") -> None:
    """Link the user's files into the new folder."""
    if not old.is_dir():
        return
    entries = list(os.scandir(old))
    for entry in entries:
        path, there = prefix + entry.name, new / entry.name
        with suppress(FileNotFoundError):  # An editor's temporary file may be gone already.
            if entry.is_dir(follow_symlinks=False) and not there.is_file():
                _carry_over(Path(entry), there, superseded, path + "/")
            elif superseded.get(path) != _stamp(entry.stat(follow_symlinks=False)):
                _keep(Path(entry), there)
    if prefix and not entries:
        new.mkdir(parents=True, exist_ok=True)
    if new.exists():
        new.chmod(old.stat().st_mode)


def _keep(users: Path, there: Path) -> None:
    if not os.path.lexists(there):
        there.parent.mkdir(parents=True, exist_ok=True)
        _link(users, there)
    elif not os.path.samestat(users.lstat(), there.lstat()):
        raise RenderError(f"{users} is in the way, and was not written by render", "move it, or write somewhere else")


def _link(existing: Path, new: Path) -> None:
    try:
        os.link(existing, new, follow_symlinks=False)
    except OSError:  # Some file systems have no hard links.
        import shutil

        shutil.copy2(existing, new, follow_symlinks=False)


def _swap(staged: Path, live: Path) -> None:
    """Exchange two folders, either of which may be missing. A second call undoes the first."""
    if not live.exists():
        staged.rename(live)
    elif not staged.exists():
        live.rename(staged)
    elif not _exchange(staged, live):
        aside = staged.parent / _SET_ASIDE / live.name
        aside.parent.mkdir(exist_ok=True)
        live.rename(aside)  # `_tidy_up` puts it back if the next step fails.
        staged.rename(live)
        aside.rename(staged)


def _exchange(one: Path, other: Path) -> bool:
    library, paths = _c_library(), (bytes(one), bytes(other))
    if hasattr(library, "renameat2"):  # Linux: AT_FDCWD and RENAME_EXCHANGE.
        return bool(library.renameat2(-100, paths[0], -100, paths[1], 2) == 0)
    return hasattr(library, "renamex_np") and library.renamex_np(*paths, 2) == 0  # macOS: RENAME_SWAP.


@cache
def _c_library() -> Any:
    import ctypes

    return ctypes.CDLL(None)


def _move_back_in(old: Path, live: Path, staged: Staged) -> None:
    """Bring the old folder up to date and put it back, since the user's shell stands in it."""
    for path in staged.superseded:
        (old / path).unlink(missing_ok=True)
    for path in staged.written:
        (old / path).parent.mkdir(parents=True, exist_ok=True)
        _link(live / path, old / path)
    _swap(old, live)


def _tidy_up(root: Path) -> None:
    """Empty the staging folder, after this run or after one that was killed."""
    staging = root / _STAGING
    if not staging.exists():
        return
    for aside in list((staging / _SET_ASIDE).glob("*")):
        if not (root / aside.name).exists():
            aside.rename(root / aside.name)
        elif not (staging / aside.name).exists():
            aside.rename(staging / aside.name)
    journal = {}
    with suppress(ValueError):  # With none, or half of one, no folder has moved yet.
        journal = json.loads(peek(staging / _JOURNAL) or b"")
    for name, ours in journal.items():
        if (staging / name).exists():
            _discard(staging / name, root / name, set(ours))
            with suppress(OSError):
                (root / name).rmdir()  # Only goes if it is left empty.
    _discard(staging, None, ())


def _discard(folder: Path, live: Path | None, ours: Collection[str], prefix: str = "") -> None:
    """Remove a folder. A file in it that is not ours, and that `live` lacks or has an older copy of, goes there."""
    if not os.access(folder, os.W_OK):
        folder.chmod(stat.S_IRWXU)
    while entries := list(os.scandir(folder)):
        for entry in entries:
            there = live / entry.name if live else None
            if entry.is_dir(follow_symlinks=False):
                _discard(Path(entry), there, ours, f"{prefix}{entry.name}/")
            elif there and prefix + entry.name not in ours and _was_saved_late(entry, there):
                there.parent.mkdir(parents=True, exist_ok=True)
                os.replace(entry, there)
            else:
                os.unlink(entry)
    folder.rmdir()


def _was_saved_late(entry: os.DirEntry[str], there: Path) -> bool:
    if not os.path.lexists(there):
        return True
    mine, theirs = entry.stat(follow_symlinks=False), there.lstat()
    return not os.path.samestat(mine, theirs) and mine.st_mtime_ns >= theirs.st_mtime_ns
