"""Reading files as they were at a git revision."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from render.errors import RenderError
from render.system import programs


@contextmanager
def checkout(folder: Path, revision: str) -> Iterator[Callable[[Path], Path]]:
    """A way to find a file in a temporary copy of `revision`. The work tree and the index are left alone."""
    import tempfile

    git = ("git", "-C", str(folder))
    top = Path(programs.run(*git, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
    try:
        tree = programs.run(*git, "rev-parse", "--verify", "--end-of-options", revision + "^{tree}").strip()
    except RenderError:
        raise RenderError(
            f"git knows no revision {revision!r}", "check the name; in a shallow clone, fetch it first"
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        copy, index = Path(scratch, "tree"), f"{scratch}/index"
        programs.run("git", "-C", str(top), "read-tree", tree, environment={"GIT_INDEX_FILE": index})
        programs.run(
            "git", "-C", str(top), "checkout-index", "--all", f"--prefix={copy}/", environment={"GIT_INDEX_FILE": index}
        )

        def then(path: Path) -> Path:
            real = path.parent.resolve() / path.name
            return copy / real.relative_to(top) if real.is_relative_to(top) else path

        try:
            yield then
        except RenderError as error:  # Name files as git does, not by the temporary folder.
            error.cause = error.cause.replace(f"{copy}/", f"{revision}:")
            error.at = error.at and error.at._replace(file=error.at.file.replace(f"{copy}/", f"{revision}:"))
            raise
