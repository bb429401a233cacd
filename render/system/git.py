"""A repository's files as they were at a git revision, in a temporary copy that never leads back to today's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from render.errors import RenderError
from render.system import programs

# Inside a hook, git sets these for its own working folder. They would mislead it in any other.
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_LINK, _SUBMODULE = "120000", "160000"
_NOWHERE = "not-in-this-revision"


@contextmanager
def checkout(folder: Path, revision: str) -> Iterator[Checkout]:
    """The work tree and the index are left alone."""
    import tempfile

    top = Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
    try:
        tree = _git(folder, "rev-parse", "--verify", "--end-of-options", revision + "^{tree}").strip()
    except RenderError:
        fix = "check the name; in a shallow clone, fetch it first"
        raise RenderError(f"git knows no revision {revision!r}", fix) from None

    with tempfile.TemporaryDirectory() as scratch:
        old = Checkout(top, Path(scratch).resolve() / "tree", revision)
        old.fill(_git_folder(top), tree, Path())
        try:
            yield old
        except RenderError as error:  # Name files as git does, not by the temporary folder.
            error.cause = error.cause.replace(f"{old.copy}/", f"{revision}:")
            error.at = error.at and error.at._replace(file=error.at.file.replace(f"{old.copy}/", f"{revision}:"))
            raise


class Checkout:
    def __init__(self, top: Path, copy: Path, revision: str) -> None:
        self.top, self.copy, self._revision = top, copy, revision
        self._missing: dict[Path, RenderError] = {}
        """What git cannot give as it was. In the copy, each is a link that leads nowhere."""

    def fill(self, git_folder: Path, tree: str, below: Path) -> None:
        """Write a repository's files into the copy, and then those of its submodules."""
        (self.copy / below).mkdir(parents=True, exist_ok=True)
        (index := self.copy.with_name("index")).unlink(missing_ok=True)
        settings = {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(self.copy / below), "GIT_INDEX_FILE": str(index)}
        _git(self.copy / below, "read-tree", tree, **settings)
        _git(self.copy / below, "checkout-index", "--all", **settings)
        for entry in _git(self.copy / below, "ls-files", "--stage", "-z", **settings).split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            mode, commit, _ = facts.split()
            if mode == _LINK:
                self._keep_inside(below / name)
            elif mode == _SUBMODULE:
                self._add_submodule(below / name, commit, git_folder / "modules" / name)

    def _keep_inside(self, name: Path) -> None:
        link = self.copy / name
        if not link.is_symlink():
            return
        goal = Path(os.path.normpath(self.top / name.parent / os.readlink(link)))
        link.unlink()
        if then := self._counterpart(goal):
            link.symlink_to(os.path.relpath(then, link.parent))
        else:
            self._mark_missing(name, f"{name} is a link that leads out of the repository", "commit what it leads to")

    def _add_submodule(self, name: Path, commit: str, kept_in: Path) -> None:
        try:
            self.fill(_git_folder(self.top / name) if (self.top / name / ".git").exists() else kept_in, commit, name)
        except RenderError:
            with suppress(OSError):
                (self.copy / name).rmdir()
            fix = "run `git submodule update --init`, and fetch that commit in it"
            self._mark_missing(name, f"the submodule {name} lacks the commit {commit[:12]}", fix)

    def _mark_missing(self, name: Path, cause: str, fix: str) -> None:
        self._missing[self.copy / name] = RenderError(f"cannot build {self._revision}: {cause}", fix)
        with suppress(OSError):
            (self.copy / name).symlink_to(_NOWHERE)

    def _counterpart(self, path: Path) -> Path | None:
        """Where a path of the work tree is in the copy. Today's links inside the work tree are not followed."""
        for parent in reversed(path.parents):
            if (real := parent.resolve()).is_relative_to(self.top):
                return self.copy / real.relative_to(self.top) / path.relative_to(parent)
        return self.copy if path.resolve() == self.top else None

    def todays(self, path: Path) -> Path:
        """Where a path of the copy is in the work tree."""
        return self.top / Path(os.path.abspath(path)).relative_to(self.copy)

    def resolve(self, folder: Path, name: str | Path) -> Path:
        """A file that is named from `folder`, as it was.

        What the old revision names must be in it. What the caller names, from today's folders, need not be.
        """
        path = Path(os.path.abspath(folder / name))
        then = path if path.is_relative_to(self.copy) else self._counterpart(path)
        if not folder.is_relative_to(self.copy):
            return then if then and then.exists() else folder / name
        if then is None:
            cause = f"cannot build {self._revision}: it names {name}, which is outside the repository"
            raise RenderError(cause, "commit that file, or compare two builds with `render diff A B`")
        for missing, error in self._missing.items():
            if _may_reach(then, missing):
                raise RenderError(error.cause, error.fix)
        return folder / name if then is path else then


def _may_reach(pattern: Path, missing: Path) -> bool:
    """Whether reading a file, a folder or a pattern of them may come to `missing`."""

    for wanted, part in zip(pattern.parts, missing.parts, strict=False):
        if wanted == "**":
            return True
        if wanted != part and not fnmatchcase(part, wanted):
            return False
    return not any(part.startswith(".") for part in missing.parts[len(pattern.parts) :])


def not_ignored(paths: list[Path]) -> list[Path]:
    """Of some files in one tree, which need not exist yet, those that git tracks or `git add` would take."""
    folder = next(each for each in paths[0].resolve().parents if each.is_dir())
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return []
    asked = "".join(f"{path.resolve()}\0" for path in paths)
    command = ("git", "-C", str(folder), "check-ignore", "--stdin", "-z")
    ignored = programs.run(*command, stdin=asked, environment=dict.fromkeys(_SET_BY_HOOKS), also_fine=1).split("\0")
    return [path for path in paths if str(path.resolve()) not in ignored]


def _git_folder(work_tree: Path) -> Path:
    return Path(_git(work_tree, "rev-parse", "--absolute-git-dir").rstrip("\n"))


def _git(folder: Path, *arguments: str, **settings: str) -> str:
    return programs.run("git", "-C", str(folder), *arguments, environment=dict.fromkeys(_SET_BY_HOOKS) | settings)
