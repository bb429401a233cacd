"""A Helm chart as a source, rendered by the user's own `helm template`. In one run, equal work is done once."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from render import settings
from render.errors import RenderError
from render.fields import Map, clone, describe, dig, fingerprint, merge_into, string
from render.kube import stream
from render.kube.document import Document
from render.project.censor import censored
from render.project.chart_text import ChartText, ValuePath
from render.project.file import Target
from render.project.pieces import Piece
from render.project.settings import SourceSettings
from render.project.values import Values
from render.system import files, programs
from render.system.digests import Digests
from render.system.download import shown
from render.yamlio.scalars import as_text, plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump

_HOOKS_OF_AN_INSTALL = {"pre-install", "post-install", "pre-upgrade", "post-upgrade", "crd-install"}
_NO_CLUSTER = {"KUBECONFIG": os.devnull, "HELM_KUBECONTEXT": None, "HELM_NAMESPACE": None}
_BETWEEN = "\n---\n"


class Call(Struct, frozen=True):
    """All that one `helm template` depends on."""

    chart: Path | str
    """A path, or else a name for helm to look up."""
    release: str
    flags: list[str]
    below: Map
    files: list[Path]
    above: Map
    """Each of these three overrides the one before."""

    @classmethod
    def of(cls, chart: Path | str, source: SourceSettings, piece: Piece, target: Target) -> Call:
        flags = [
            ("namespace", source.namespace or target.settings.setting("namespace").value or "default"),
            ("repo", source.repo),
            ("version", source.version),
            ("kube-version", source.kube_version or target.settings.setting("kubeVersion").value),
            *(("api-versions", version) for version in source.api_versions),
        ]
        below, above = _values(source, piece, target)
        paths = [piece.folder / name for name in source.values_files]
        return cls(chart, source.release, [f"--{flag}={value}" for flag, value in flags if value], below, paths, above)


class Charts:
    """What helm has answered in this run."""

    def __init__(self, digests: Digests) -> None:
        self._digests = digests
        self._answers: dict[Any, list[str] | RenderError] = {}
        self._texts: dict[Path | str, ChartText] = {}

    def prepare(self, calls: Iterable[Call], workers: int) -> None:
        """Run helm for many calls at once, before any of them is needed."""
        wanted = {key: call for call in calls if (key := self._key(call)) not in self._answers}
        pool = ThreadPoolExecutor(workers)
        try:
            self._answers |= zip(wanted, pool.map(_answer, wanted.values()), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)

    def render(self, call: Call) -> tuple[list[Document], list[str]]:
        """The chart's objects, and notes."""
        if (key := self._key(call)) not in self._answers:
            self._answers[key] = _answer(call)
        if isinstance(answer := self._answers[key], RenderError):
            raise RenderError(answer.cause, answer.fix, answer.at)
        name = f"{shown(_operand(call.chart)).removeprefix('./')} (helm template)"
        return _for_install(stream.parse(_BETWEEN.join(answer), name, is_likely_again=True))

    def values_read(self, call: Call, source: SourceSettings, values: Map) -> set[ValuePath]:
        """Which of the target's values the chart may read. A misspelling among its own is refused."""
        if call.chart not in self._texts:
            self._texts[call.chart] = ChartText(call.chart)
        text = self._texts[call.chart]
        for own in (source.values or {}, *_read_values(call.files)):
            text.refuse_misspellings(own)
        if source.values_key:
            key = tuple(source.values_key.split("."))
            return {(*key, *path) for path in text.reads(dig(values, *key) or {})}
        return text.reads(values) if source.values is None else set()

    def _key(self, call: Call) -> Any:
        chart = self._digests.of(call.chart) if isinstance(call.chart, Path) else call.chart
        return (
            chart,
            call.release,
            *map(self._digests.of, call.files),
            fingerprint([call.flags, call.below, call.above]),
        )


def _answer(call: Call) -> list[str] | RenderError:
    """helm's output, in pieces that are shared with those of other answers, since most are the same."""
    try:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as lowest:
            lowest.write(dump(plain(call.below)))
            lowest.flush()
            text = programs.run(
                "helm", "template", "--include-crds", "--skip-tests", *call.flags,
                *(f"--values={path}" for path in (lowest.name, *map(programs.operand, call.files), "-")),
                "--", call.release or _name_of(call.chart), _operand(call.chart),
                stdin=dump(plain(call.above)),
                environment=_NO_CLUSTER,
                censor=lambda complaint: censored(complaint, [call.below, call.above, *_read_values(call.files)]),
            )  # fmt: skip
    except RenderError as error:
        return error
    return list(map(sys.intern, text.split(_BETWEEN)))


def _operand(chart: Path | str) -> str:
    return programs.operand(chart) if isinstance(chart, Path) else chart


def _values(source: SourceSettings, piece: Piece, target: Target) -> tuple[Map, Map]:
    """The values that the source's `valuesFiles` override, and those that override them.

    The files are as specific as the place where the source is written. Values written in that place override them.
    """
    if source.values_key:
        values, key = Values(target.layers), source.values_key.split(".")
        own, given = clone(source.values or {}), dig(values.data, *key)
        if not isinstance(given, dict | None):
            raise RenderError(
                f"`{source.values_key}` is {describe(given)}",
                "make it a map of the chart's values",
                values.position(tuple(key)),
            )
        merge_into(own, given or {})
        return {}, own
    if source.values is not None:
        return {}, source.values
    layers = target.layers
    own_place = next((index for index, layer in enumerate(layers) if layer.piece is piece), 0)
    return Values(layers[:own_place]).data, Values(layers[own_place:]).data


def _name_of(chart: Path | str) -> str:
    if not isinstance(chart, Path):
        return re.sub(r"(-v?\d+\.\d+.*)?\.tgz$|[:@].*", "", chart.partition("?")[0].rpartition("/")[2]).lower()
    if chart.is_dir():
        text = files.read_text(chart / "Chart.yaml")
    else:
        text = programs.run("helm", "show", "chart", "--", programs.operand(chart), environment=_NO_CLUSTER)
    described, _ = settings.load(text, str(chart / "Chart.yaml"))
    return as_text(described.get("name") or chart.name).lower()


def _for_install(documents: list[Document]) -> tuple[list[Document], list[str]]:
    """Applied with the rest, a hook for uninstalling would run at once."""
    kept, notes = [], []
    for document in documents:
        hooks = string(document.annotations, "helm.sh/hook")
        if hooks and _HOOKS_OF_AN_INSTALL.isdisjoint(hooks.lower().replace(",", " ").split()):
            notes.append(f"{document} is left out, since Helm runs it only on {hooks}")
        else:
            kept.append(document)
    return kept, notes


def _read_values(paths: list[Path]) -> Iterator[Map]:
    """What a file holds that cannot be read, helm says."""
    for path in paths:
        with suppress(RenderError):
            found = load_all(files.read_text(path), str(path), settings=True)
            yield from (data for data, _ in found if isinstance(data, dict))
