"""What a Helm chart's text shows. It reads no key, and calls no function, that it never mentions."""

import io
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from render import settings
from render.errors import RenderError, closest
from render.fields import Map, fingerprint, format_path
from render.limits import MAX_BYTES
from render.project import chart_folder, tripwire
from render.project.values import Layer
from render.system import files
from render.yamlio.scalars import as_text

ValuePath = tuple[str, ...]
_ALIKE = 0.85


class Description(NamedTuple):
    name: str
    version: str


def description_of(chart: Path) -> Description:
    """From the Chart.yaml of a folder or an archive."""
    if chart.is_dir():
        text = files.read_text(chart / "Chart.yaml")
    else:
        text = next((data for name, data in _files_in(files.peek(chart) or b"") if name == "Chart.yaml"), b"").decode(
            errors="replace"
        )
    described, _ = settings.load(text, str(chart / "Chart.yaml"))
    return Description(as_text(described.get("name") or chart.name), as_text(described.get("version") or "0"))


class ChartText:
    def __init__(self, chart: Path) -> None:
        self._chart = chart

    @cached_property
    def _files(self) -> dict[str, bytes]:
        if not self._chart.is_dir():
            return dict(_files_in(files.peek(self._chart) or b""))
        return chart_folder.read(self._chart)

    @cached_property
    def digest(self) -> bytes:
        """Equal for charts that give helm the same files."""
        return sha256(fingerprint(self._files) if self._chart.is_dir() else files.peek(self._chart) or b"").digest()

    @cached_property
    def _defaults(self) -> str:
        return self._files.get("values.yaml", b"").decode(errors="replace")

    @cached_property
    def _declared(self) -> set[str]:
        return {*re.findall(r"(?m)^([\w-]+):", self._defaults), "global"}

    @cached_property
    def varying_files(self) -> dict[str, str]:
        """Those that name a function whose result varies. With none, two runs cannot differ."""
        return {name: text for name, text in _texts_in(self._files.items()) if tripwire.varying_functions(text)}

    @cached_property
    def varying_functions(self) -> set[str]:
        return set().union(*map(tripwire.varying_functions, self.varying_files.values()))

    def reads(self, values: Map) -> set[ValuePath]:
        """The paths that the chart may read, each with all below it."""
        misspelt, declared = dict(self._misspellings(values, ())), self._declared
        read = {key: value for key, value in values.items() if key in declared or self._may_read(key)}
        found = {(key,) for key in declared - read.keys()} | {(*path[:-1], meant) for path, meant in misspelt.items()}
        return found | set(_paths_around(read, (), set(misspelt)))

    def refuse_misspellings(self, layer: Layer) -> None:
        for path, meant in self._misspellings(layer.data, ()):
            at = layer.source.position((*layer.path, *path)) if layer.source else None
            raise RenderError(
                f"the chart does not read the value `{format_path(path)}`", f"did you mean {meant!r}?", at
            )

    def _may_read(self, key: str) -> bool:
        """A chart that passes `.Values` on whole, or has packed subcharts, may read any key at the top."""
        has_packed_charts = any(name.endswith(".tgz") for name in self._files)
        return has_packed_charts or self._mentions(key) or re.search(r"\.Values(?![.\w])", self._text) is not None

    def _misspellings(self, values: Map, parent: ValuePath) -> Iterator[tuple[ValuePath, str]]:
        """A map may be passed on whole, so an unknown key counts only if it is very like one that is read by name."""
        for key, value in values.items():
            if self._mentions(key):
                if isinstance(value, dict):
                    yield from self._misspellings(value, (*parent, key))
                continue
            siblings = set(re.findall(re.escape(".".join(("Values", *parent))) + r"\.(\w+)", self._text))
            if meant := closest(key, siblings - values.keys(), _ALIKE):
                yield (*parent, key), meant

    def _mentions(self, key: str) -> bool:
        """Most keys are in the defaults, which are quicker to search."""
        word = re.compile(rf"{re.escape(key)}(?![\w-])")
        return bool(word.search(self._defaults) or word.search(self._text))

    @cached_property
    def _text(self) -> str:
        return "\n".join(text for _, text in _texts_in(self._files.items()))


def _texts_in(named: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str]]:
    """Each file's name and text; for a packed subchart, those of each file in it."""
    for name, data in named:
        if name.endswith((".tgz", ".tar.gz")):
            yield from ((f"packed/{name}/{inner}", text) for inner, text in _texts_in(_files_in(data)))
        else:
            yield name, data.decode(errors="surrogateescape")


def _files_in(packed: bytes) -> Iterator[tuple[str, bytes]]:
    """By their paths below the chart's own folder. A broken archive is left for helm to report."""
    with suppress(tarfile.TarError, OSError, EOFError), tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        size = 0
        for member in archive:
            if (size := size + member.size) > MAX_BYTES:
                raise RenderError(f"a chart unpacks to more than the limit of {MAX_BYTES >> 20} MiB", "check the chart")
            if file := archive.extractfile(member) if member.isfile() else None:
                yield tripwire.path_in_chart(member.name), file.read()


def _paths_around(values: Map, parent: ValuePath, left_out: set[ValuePath]) -> Iterator[ValuePath]:
    """The shortest paths that cover all the values except those that are left out."""
    for key, value in values.items():
        path = (*parent, key)
        if not any(each[: len(path)] == path for each in left_out):
            yield path
        elif path not in left_out:
            yield from _paths_around(value, path, left_out)
