"""A project against itself at another git revision, led by what a release reviewer looks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from render import programs
from render.compare import Difference, compare
from render.compare.masks import Mask
from render.errors import RenderError
from render.ports import matrix
from render.reference import repository_of
from render.result import Result
from render.transform.images import in_use
from render.wiring import Wiring


class Review(Struct):
    target: str
    images: list[str] = field(default_factory=list)
    ports: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


def review(target: str, before: Result, after: Result, masks: list[Mask]) -> Review:
    images = _images(*(set(in_use(side.documents)) for side in (before, after)))
    ports = _signed(_host_ports(before), _host_ports(after), "closed", "opened")
    findings = _signed(_findings(before), _findings(after), "gone", "new")
    return Review(target, images, ports, findings, compare(before.documents, after.documents, masks))


def _signed(old: Iterable[str], new: Iterable[str], gone: str, added: str) -> list[str]:
    old, new = dict.fromkeys(old), dict.fromkeys(new)
    return [f"- {gone} {line}" for line in old if line not in new] + [
        f"+ {added} {line}" for line in new if line not in old
    ]


def _images(old: set[str], new: set[str]) -> list[str]:
    added, lines = sorted(new - old), []
    for image in sorted(old - new):
        successor = next((each for each in added if repository_of(each) == repository_of(image)), None)
        lines.append(f"! {image} -> {successor}" if successor else f"- {image}")
        added = [each for each in added if each != successor]
    return lines + [f"+ {image}" for image in added]


def _host_ports(result: Result) -> Iterator[str]:
    for row in matrix(Wiring(result.documents)):
        yield f"{row.port}/{row.protocol} on {row.node_group} nodes ({row.pod or row.service})"


def _findings(result: Result) -> Iterator[str]:
    return (f"{each.severity} {each.check}: {each.subject}" for each in result.findings)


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
        programs.run("git", "-C", str(top), "read-tree", tree, GIT_INDEX_FILE=index)
        programs.run("git", "-C", str(top), "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=index)

        def then(path: Path) -> Path:
            real = path.parent.resolve() / path.name
            return copy / real.relative_to(top) if real.is_relative_to(top) else path

        try:
            yield then
        except RenderError as error:  # Name files as git does, not by the temporary folder.
            error.cause = error.cause.replace(f"{copy}/", f"{revision}:")
            error.at = error.at and error.at._replace(file=error.at.file.replace(f"{copy}/", f"{revision}:"))
            raise
