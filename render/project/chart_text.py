"""What a Helm chart's text shows. It reads no key, and calls no function, that it never mentions."""

import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from render.errors import RenderError, closest
from render.fields import Map, format_path
from render.system import files

ValuePath = tuple[str, ...]
UTC = "UTC"
_IGNORES_THE_ZONE = r"unixEpoch|[dD]ateInZone|date_in_zone|\.UTC\b|\.Unix\b"
_ALIKE = 0.85
# The functions of Sprig whose result changes from run to run.
_RANDOM_FUNCTION = r"(?<![\w.$])(?:rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|now|ago|htpasswd|bcrypt|encryptAES|shuffle)\b"


def varying_functions(text: str) -> set[str]:
    """Those that a template calls. `UTC` stands for any way to write a time that ignores the local zone."""
    actions = " ".join(re.findall(r"(?s)\{\{.*?\}\}", text))
    found = set(re.findall(_RANDOM_FUNCTION, actions))
    return found | {UTC} if "now" in found and re.search(_IGNORES_THE_ZONE, actions) else found


class ChartText:
    """A chart that is not a folder cannot be searched, and may read anything."""

    def __init__(self, chart: Path | str) -> None:
        self._chart = chart
        self._folder = chart if isinstance(chart, Path) and chart.is_dir() else None
        self._defaults = _read(self._folder / "values.yaml") if self._folder else ""

    @cached_property
    def varying_functions(self) -> set[str]:
        """With none, two runs cannot differ."""
        if not isinstance(self._chart, Path):
            return {"any"}
        paths = self._paths if self._folder else [self._chart]
        texts = (text for path in paths for text in _texts_in(path.name, files.peek(path) or b""))
        return {function for text in texts for function in varying_functions(text)}

    def reads(self, values: Map) -> set[ValuePath]:
        """The paths that the chart may read, each with all below it."""
        if self._folder is None:
            return {()}
        misspelt = dict(self._misspellings(values, ()))
        declared = {*re.findall(r"(?m)^([\w-]+):", self._defaults), "global"}
        read = {key: value for key, value in values.items() if key in declared or self._may_read(key)}
        found = {(key,) for key in declared - read.keys()} | {(*path[:-1], meant) for path, meant in misspelt.items()}
        return found | set(_paths_around(read, (), set(misspelt)))

    def refuse_misspellings(self, values: Map) -> None:
        for path, meant in self._misspellings(values, ()):
            raise RenderError(f"the chart does not read the value `{format_path(path)}`", f"did you mean {meant!r}?")

    def _may_read(self, key: str) -> bool:
        """A chart that passes `.Values` on whole, or has packed subcharts, may read any key at the top."""
        has_packed_charts = any(path.suffix == ".tgz" for path in self._paths)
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
        return key in self._text and re.search(rf"{re.escape(key)}(?![\w-])", self._text) is not None

    @cached_property
    def _paths(self) -> list[Path]:
        return list(files.walk(self._folder, ("",))) if self._folder else []

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(_read, self._paths))


def _texts_in(name: str, data: bytes) -> Iterator[str]:
    """A file's text, or that of each file in a packed chart."""
    if not name.endswith((".tgz", ".tar.gz")):
        yield data.decode(errors="replace")
        return
    with suppress(tarfile.TarError, OSError, EOFError), tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            if file := archive.extractfile(member) if member.isfile() else None:
                yield from _texts_in(member.name, file.read())


def _read(path: Path) -> str:
    return (files.peek(path) or b"").decode(errors="replace")


def _paths_around(values: Map, parent: ValuePath, left_out: set[ValuePath]) -> Iterator[ValuePath]:
    """The shortest paths that cover all the values except those that are left out."""
    for key, value in values.items():
        path = (*parent, key)
        if not any(each[: len(path)] == path for each in left_out):
            yield path
        elif path not in left_out:
            yield from _paths_around(value, path, left_out)
