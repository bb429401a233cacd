"""The lock file, which holds the digest of each tag and chart, and the step that writes digests into images."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from render.errors import Position, RenderError
from render.image import reference, visitor
from render.image.visitor import Found
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern
from render.system.files import read_text

FILE_NAME = "render.lock"
_HEADER = "# Written by `render lock`, format 2. One chart or image a line.\n"
_PROJECT = "# project "
_CHART = re.compile(r"chart (\S+) (\S+) (sha256:[0-9a-f]{64})(?: for (.+))?")
_ANY_VERSION = "(any)"

ChartKey = tuple[str, str]
"""Where a chart is, and the version or the range that is asked for."""


class LockedChart(NamedTuple):
    version: str
    digest: str
    """Of its archive."""

    def line(self, key: ChartKey) -> str:
        location, asked = key
        return f"chart {location} {self.version} {self.digest}" + (
            f" for {asked or _ANY_VERSION}" * (asked != self.version)
        )


class LockFile(Struct, frozen=True):
    digests: dict[str, str] = {}
    """By `repository:tag`, spelt in full."""
    projects: frozenset[str] = frozenset()
    """The project files that share it."""
    charts: dict[ChartKey, LockedChart] = {}
    covers_charts: bool = True
    """Format 1 did not."""

    @property
    def text(self) -> str:
        projects = (f"{_PROJECT}{name}\n" for name in sorted(self.projects))
        charts = sorted(f"{chart.line(key)}\n" for key, chart in self.charts.items())
        return "".join(
            (_HEADER, *projects, *charts, *sorted(f"{name}@{digest}\n" for name, digest in self.digests.items()))
        )


def read(path: Path) -> LockFile | None:
    return _parse(read_text(path), str(path)) if os.path.lexists(path) else None


@lru_cache(maxsize=8)
def _parse(text: str, file: str) -> LockFile:
    digests: dict[str, str] = {}
    charts: dict[ChartKey, LockedChart] = {}
    projects = set()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith(_PROJECT):
            projects.add(line.removeprefix(_PROJECT))
        if not (entry := line.partition("#")[0].strip()):
            continue
        image, at = reference.parse(entry), Position(file, number)
        if entry.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise RenderError("has a merge conflict", "keep the lines of both sides, then run `render lock`", at)
        if found := _CHART.fullmatch(" ".join(entry.split())):
            location, version, digest, asked = found.groups()
            key, chart = (location, (asked or version).replace(_ANY_VERSION, "")), LockedChart(version, digest)
            if charts.setdefault(key, chart) != chart:
                raise RenderError(f"the chart {location} is locked twice", "keep one of the lines", at)
            continue
        if not image or not image.digest:
            raise RenderError("a line is not NAME:TAG@DIGEST", "delete it, then run `render lock`", at)
        if digests.setdefault(image.tagged, image.digest) != image.digest:
            raise RenderError(f"{image.tagged} has two digests", "keep one of them", at)
    return LockFile(digests, frozenset(projects), charts, covers_charts=bool(charts) or _HEADER.strip() in text)


class Lock:
    """For one build. With no file it does nothing, unless it is only gathering what a file must hold."""

    def __init__(self, file: LockFile | None = None, is_gathering: bool = False) -> None:
        self._file, self.is_gathering = file, is_gathering
        self.tags: dict[str, bool] = {}
        """Each tag that was met, and whether it was ever more than a guess."""

    def apply(self, documents: list[Document], fields: Iterable[FieldPattern]) -> list[str]:
        """Returns notes."""
        if self._file is None and not self.is_gathering:
            return []
        lacking: dict[str, tuple[Found, Document]] = {}
        for document in documents:

            def with_digest(found: Found, document: Document = document) -> str:
                image = reference.parse(found.text)
                if not image or image.digest or (found.is_guess and not image.tag):
                    return found.text
                self.tags[image.tagged] = self.tags.get(image.tagged, False) or not found.is_guess
                if self._file and (digest := self._file.digests.get(image.tagged)):
                    return f"{found.text}{'' if image.tag else ':latest'}@{digest}"
                lacking.setdefault(image.tagged, (found, document))
                return found.text

            visitor.visit(document, with_digest, fields=fields)
        if self.is_gathering:
            return []
        if sure := [name for name in lacking if self.tags[name]]:
            _, document = lacking[sure[0]]
            raise document.error(f"{FILE_NAME} lacks {', '.join(sure)}", "run `render lock`")
        return [f"{name} may be an image, and {FILE_NAME} lacks it; run `render lock`" for name in lacking]
