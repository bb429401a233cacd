"""Finding and reading files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import IncrementalNewlineDecoder
from json import detect_encoding
from pathlib import Path
from typing import IO

from render.errors import Position, RenderError, closest
from render.limits import MAX_BYTES

PathLike = str | os.PathLike[str]
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_SMALL = 1 << 16


def read_text(path: PathLike) -> str:
    try:
        with Path(path).open("rb") as stream:
            return read_stream(stream, os.fspath(path))
    except (OSError, ValueError) as error:
        raise unreadable(Path(path), error) from None


def read_stream(stream: IO[bytes], name: str) -> str:
    start = stream.read(_SMALL)  # Asking for the limit at once would allocate all of it for every file.
    return decode(start + stream.read(MAX_BYTES) if len(start) == _SMALL else start, name)


def decode(data: bytes, name: str) -> str:
    """Text as Kubernetes reads it: UTF-8 or UTF-16, with any line ends."""
    if len(data) > MAX_BYTES:
        raise RenderError(f"is larger than the limit of {MAX_BYTES >> 20} MiB", "split it", Position(name))
    try:
        return IncrementalNewlineDecoder(None, translate=True).decode(data.decode(detect_encoding(data)), final=True)
    except UnicodeDecodeError as error:
        at = Position(name, data.count(b"\n", 0, error.start) + 1)
        raise RenderError(f"is not valid {error.encoding.upper()}", "save the file as UTF-8", at) from None


def unreadable(path: Path, error: Exception) -> RenderError:
    fix = "check the path and its permissions"
    if isinstance(error, FileNotFoundError) and "{{" in str(path):
        fix = "paths are not templates, so there is no such file; write the name out"
    elif isinstance(error, FileNotFoundError) and path.parent.is_dir():
        match = closest(path.name, (entry.name for entry in path.parent.iterdir()), 0.8)
        fix = f"did you mean {path.with_name(match)}?" if match and match != path.name else "check the path"
    return RenderError(f"cannot read {path}: {getattr(error, 'strerror', error)}", fix)


@contextmanager
def writing(folder: Path, fix: str = "check the path, its permissions and the free space") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RenderError(f"cannot write to {folder}: {error.strerror}", fix) from None


def walk(
    folder: Path,
    suffixes: tuple[str, ...],
    skip: Callable[[Path], bool] = lambda folder: False,
    *,
    follow_links: bool = True,
) -> Iterator[Path]:
    """The files below `folder` with one of `suffixes`, in name order. Hidden ones are left out."""

    def fail(error: OSError) -> None:
        raise unreadable(Path(error.filename), error)

    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=follow_links):
        real = os.path.realpath(parent)
        if real in visited:  # A second link to one folder, or a loop.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and not skip(Path(parent, name)))
        for name in sorted(name for name in names if not name.startswith(".")):
            path = Path(parent, name)
            if name.lower().endswith(suffixes):
                yield path
            elif follow_links and not path.suffix[1:].isalpha() and not os.path.exists(path):  # It may be a folder.
                raise RenderError(f"the link {path} leads nowhere", "repair or remove it")


def peek(path: PathLike, most: int = -1) -> bytes | None:
    """A file's bytes, or its first few. None if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(most)
    except (OSError, ValueError):
        return None


def shipped(*parts: str) -> Path:
    """A path under `templates/` or `bundles/`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    inside = package / "shipped"
    return (inside if inside.is_dir() else package.parent).joinpath(*parts)


def write_new(path: PathLike, data: bytes, mode: int = 0o666) -> None:
    """Make a file that does not exist yet. It has `mode`, less the umask, from its first byte."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def replace_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file so that, whatever happens, it is whole: old or new."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        write_new(draft, data, mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_first_visit(path: Path, seen: set[str]) -> bool:
    """Whether no other way to this file is in `seen`, to which it is added."""
    with suppress(ValueError):  # A name that no file can have, which reading it will report.
        real = os.path.realpath(path)
        if real in seen:
            return False
        seen.add(real)
    return True
