"""Standard input and output, colour, and progress."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from render.errors import RenderError
from render.manifests.inputs import Text
from render.reports.text import printable
from render.system import files

if TYPE_CHECKING:
    from rich.progress import Progress

_RED, _GREEN, _YELLOW, _DIM, _BOLD = "31", "32", "33", "2", "1"
_COLOURS = (
    (r"\berror(?=: )|^FAILED\b|^open\b|^ *- .*|\bremoved\b(?= |$)", _RED),
    (r"^UPDATED\b|^ *\+ .*|\badded\b(?= |$)|(?<= -> ).*", _GREEN),
    (r"\bwarning(?=: )|^unknown\b|^waived\b|^ *! .*", _YELLOW),
    (r"^ *fix:|\[[a-z-]+\]$", _DIM),
    (r"^== .*", _BOLD),
)


class Terminal:
    """Results go to standard output and messages to standard error. Leaving the `with` ends any progress bar."""

    def __init__(self) -> None:
        self._report: str | None = None
        self._stdin: Text | None = None
        self._bars: Progress | None = None
        self._tasks: dict[str, Any] = {}

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_progress()

    def report_to(self, path: str | None) -> None:
        """Copy every message to a file, for a caller that discards standard error."""
        if path:
            self.save(path, "")
            self._report = path

    def save(self, path: str, text: str, mode: str = "w") -> None:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with open(path, mode, encoding="utf-8", errors="replace") as file:
                file.write(text)
        except OSError as error:
            fix = "check the path, its permissions and the free space"
            raise RenderError(f"cannot write {path}: {error.strerror}", fix) from None

    def inputs(self, paths: list[str]) -> list[Path | Text]:
        """`-`, or no path at all, is standard input."""
        if not paths and (sys.stdin is None or sys.stdin.isatty()):
            raise RenderError("no manifests were given", "name files or folders, or pipe the manifests in")
        return [self._read_stdin() if path == "-" else Path(path) for path in paths or ["-"]]

    def _read_stdin(self) -> Text:
        if self._stdin is not None:
            raise RenderError("standard input can be read only once", "give `-` once")
        if sys.stdin is None:
            raise RenderError("standard input is closed", "name files or folders")
        self._stdin = Text(files.read_stream(sys.stdin.buffer, "<stdin>"), "<stdin>")
        if not self._stdin.text.strip():
            raise RenderError("standard input is empty", "check that the command before the pipe succeeded")
        return self._stdin

    def write(self, text: str, *, colour: bool = False) -> None:
        self._end_progress()
        if sys.stdout is None:
            raise RenderError("cannot write the result: standard output is closed", "leave it open")
        data = memoryview((_paint(text, sys.stdout) if colour else text).encode(errors="replace"))
        try:
            while data:  # With PYTHONUNBUFFERED, one write may take only a part.
                data = data[sys.stdout.buffer.write(data) :]
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RenderError(f"cannot write the result: {error.strerror}", "check the free space") from None

    def say(self, *lines: str) -> None:
        self._end_progress()
        text = "".join(printable(line.removesuffix("\n")) + "\n" for line in lines if line)
        with suppress(OSError, AttributeError):  # Standard error is full or closed, and there is nowhere to say so.
            sys.stderr.write(_paint(text, sys.stderr))
        if self._report:
            self.save(self._report, text, "a")

    def note(self, text: str) -> None:
        self.say(f"note: {text}")

    def say_at_last(self, *lines: str) -> None:
        """Report a failure. If that fails too, the exit status is all that is left."""
        with suppress(RenderError):
            self.say(*lines)

    def targets_progress(self) -> Any:
        return partial(self._progress, "targets", fewest=10) if sys.stderr and sys.stderr.isatty() else None

    def ports_progress(self) -> Any:
        return partial(self._progress, "ports", fewest=10) if sys.stderr and sys.stderr.isatty() else None

    def download_progress(self) -> Any:
        return partial(self._progress, owner=os.getpid()) if sys.stderr and sys.stderr.isatty() else None

    def _progress(self, what: str, done: int, total: int | None, fewest: int = 0, owner: int = 0) -> None:
        # The bar starts after the second target, when the workers have been forked, and only this process draws.
        if (fewest and (done < 2 or (total or 0) < fewest)) or owner not in (0, os.getpid()):
            return
        if self._bars is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bars = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._bars.start()
            self._tasks = {}
        if what not in self._tasks:
            from rich.markup import escape

            self._tasks[what] = self._bars.add_task(escape(what.rpartition("/")[2]), total=total)
        self._bars.update(self._tasks[what], completed=done)
        if done == total:
            self._end_progress()

    def _end_progress(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None


def _paint(text: str, stream: TextIO) -> str:
    wanted = os.environ.get("FORCE_COLOR") or (stream.isatty() and os.environ.get("TERM") != "dumb")
    if not wanted or os.environ.get("NO_COLOR"):
        return text
    pattern = "|".join(f"({each})" for each, _ in _COLOURS)
    return re.sub(
        pattern,
        lambda found: f"\x1b[{_COLOURS[(found.lastindex or 1) - 1][1]}m{found[0]}\x1b[0m",
        text,
        flags=re.MULTILINE,
    )
