"""The lock file, which holds the digest of each tag and chart, and the step that writes digests into images."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from render.errors import Position, RenderError
from render.image import kubeadm, reference, visitor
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
    is_format_1: bool = False
    """Then it has no charts, and none of the images that kubeadm's nodes pull."""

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
    return LockFile(digests, frozenset(projects), charts, is_format_1=not charts and _HEADER.strip() not in text)


class Lock:
    """For one build. With no file it does nothing, unless it is only gathering what a file must hold."""

    def __init__(self, file: LockFile | None = None, is_gathering: bool = False) -> None:
        self._file, self.is_gathering = file, is_gathering
        self.tags: dict[str, bool] = {}
        """Each tag that was met, and whether it was ever more than a guess."""

    def digest_of(self, text: str) -> str:
        image = reference.parse(text)
        return self._file.digests.get(image.tagged, "") if self._file and image else ""

    def meet(self, text: str, is_guess: bool) -> reference.Image | None:
        """Record an image's tag. None for an image that has no place in the lock."""
        image = reference.parse(text)
        if not image or image.digest or (is_guess and not image.tag):
            return None
        self.tags[image.tagged] = self.tags.get(image.tagged, False) or not is_guess
        return image

    def apply(self, documents: list[Document], fields: Iterable[FieldPattern]) -> list[str]:
        """Returns notes."""
        if self._file is None and not self.is_gathering:
            return []
        lacking: dict[str, Document] = {}
        for document in documents:
            visitor.visit(document, partial(self._with_digest, document, lacking), fields=fields)
        if self._file is None or self.is_gathering:
            return []
        excused = {name for name, each in lacking.items() if self._file.is_format_1 and kubeadm.config_of(each)}
        if sure := [name for name in lacking if self.tags[name] and name not in excused]:
            raise lacking[sure[0]].error(f"{FILE_NAME} lacks {', '.join(sure)}", "run `render lock`")
        return [f"{name} may be an image, and {FILE_NAME} lacks it; run `render lock`" for name in lacking]

    def _with_digest(self, document: Document, lacking: dict[str, Document], found: Found) -> str:
        if not (image := self.meet(found.text, found.is_guess)):
            return found.text
        if not (digest := self.digest_of(found.text)):
            lacking.setdefault(image.tagged, document)
        if not digest or found.is_by_tag:
            return found.text
        return f"{found.text}{'' if image.tag else ':latest'}@{digest}"
