"""Finding and reading files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    if isinstance(error, FileNotFoundError) and path.parent.is_dir():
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
    folder: Path, suffixes: tuple[str, ...], skip: Callable[[Path], bool] = lambda folder: False
) -> Iterator[Path]:
    """The files below `folder` with one of `suffixes`, in name order. Hidden ones are left out."""

    def fail(error: OSError) -> None:
        raise unreadable(Path(error.filename), error)

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and not skip(Path(parent, name)))
        for name in sorted(names):
            if name.lower().endswith(suffixes) and not name.startswith("."):
                yield Path(parent, name)


def shipped(*parts: str) -> Path:
    """A path under `templates/` or `bundles/`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    inside = package / "shipped"
    return (inside if inside.is_dir() else package.parent).joinpath(*parts)
