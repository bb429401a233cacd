"""A Helm chart as a source, rendered by the user's own `helm template`. In one run, equal work is done once."""

from __future__ import annotations

import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msgspec import Struct

from render import settings
from render.errors import RenderError
from render.fields import Map, dig, fingerprint, string
from render.kube import random_fields, stream
from render.kube.document import Document
from render.options.keys import SourceSettings
from render.options.sections import Section
from render.project import helm_values
from render.project.censor import censored
from render.project.chart_text import UTC, ChartText, ValuePath, varying_functions
from render.project.file import Target
from render.system import files, programs
from render.system.digests import Digests
from render.system.download import shown
from render.yamlio.scalars import as_text

_HOOKS_OF_AN_INSTALL = {"pre-install", "post-install", "pre-upgrade", "post-upgrade", "crd-install"}
_NO_CLUSTER = {"KUBECONFIG": os.devnull, "HELM_KUBECONTEXT": None, "HELM_NAMESPACE": None}
_BETWEEN = "\n---\n"

Answer = list[str] | RenderError
"""helm's output, in pieces that are shared with those of other answers, since most are the same."""


class Call(Struct, frozen=True):
    """All that one `helm template` depends on."""

    target: str

    chart: Path | str
    """A path, or else a name for helm to look up."""
    release: str
    flags: list[str]
    below: Map
    files: list[Path]
    above: Map
    """Each of these three overrides the one before."""

    @classmethod
    def of(cls, chart: Path | str, source: SourceSettings, section: Section, target: Target) -> Call:
        flags = [
            ("namespace", source.namespace or target.settings.setting("namespace").value or "default"),
            ("repo", source.repo),
            ("version", source.version),
            ("kube-version", source.kube_version or target.settings.setting("kubeVersion").value),
            *(("api-versions", version) for version in source.api_versions),
        ]
        below, above = helm_values.around_the_files(source, section, target)
        paths = [section.folder / name for name in source.values_files]
        given = [f"--{flag}={value}" for flag, value in flags if value]
        return cls(target.name, chart, source.release, given, below, paths, above)

    def layers(self) -> list[Map]:
        return [self.below, *helm_values.in_files(self.files), self.above]


class Charts:
    """What helm has answered in this run.

    Targets that ask the same share one answer, unless a second run shows that the chart makes values at random.
    """

    def __init__(self, digests: Digests) -> None:
        self._digests = digests
        self._answers: dict[tuple[Any, str], Answer] = {}
        """By what was asked, and for which target."""
        self._unequal_runs: dict[Any, tuple[list[str], list[str]]] = {}
        """The first two answers, where they differ. Any other differs from at least one of them."""
        self._texts: dict[Path | str, ChartText] = {}
        self._parsed: dict[str, bytes] = {}

    def key(self, call: Call) -> Any:
        chart = self._digests.of(call.chart) if isinstance(call.chart, Path) else call.chart
        settings = fingerprint([call.release, call.flags, call.below, call.above])
        return chart, settings, *map(self._digests.of, call.files)

    def prepare(self, calls: Iterable[Call], workers: int) -> None:
        """Run helm for many calls at once, before any of them is needed."""
        asking: dict[Any, dict[str, Call]] = defaultdict(dict)
        for call in calls:
            if ((key := self.key(call)), call.target) not in self._answers:
                asking[key][call.target] = call
        firsts = {key: next(iter(by_target.values())) for key, by_target in asking.items()}
        pool = ThreadPoolExecutor(workers)
        try:
            runs = {key: pool.submit(_answer, call) for key, call in firsts.items()}
            again = {}
            for key, call in firsts.items():
                if functions := self._varying_functions(call):
                    again[key] = pool.submit(_second_answer, call, after=runs[key] if UTC in functions else None)
            own_runs = {}
            for key, by_target in asking.items():
                answer = runs[key].result()
                second = again[key].result() if key in again else answer
                varies = isinstance(answer, list) and second != answer
                if varies and isinstance(answer, list) and isinstance(second, list):
                    self._unequal_runs[key] = answer, second
                for target, call in by_target.items():
                    own_runs[key, target] = (
                        pool.submit(_answer, call) if varies and call is not firsts[key] else runs[key]
                    )
            self._answers |= {asked: run.result() for asked, run in own_runs.items()}
        finally:
            pool.shutdown(cancel_futures=True)

    def render(self, call: Call) -> tuple[list[Document], list[str]]:
        """The chart's objects, and notes."""
        key = self.key(call)
        if (key, call.target) not in self._answers:
            self.prepare([call], workers=2)
        if isinstance(answer := self._answers[key, call.target], RenderError):
            raise RenderError(answer.cause, answer.fix, answer.at)
        documents = stream.parse(_BETWEEN.join(answer), name_of(call), seen=self._parsed)
        for other in self._unequal_runs.get(key, ()):
            if other is not answer:
                random_fields.mark(documents, stream.parse(_BETWEEN.join(other), name_of(call)))
        return _for_install(documents)

    def values_read(self, call: Call, source: SourceSettings, values: Map) -> set[ValuePath]:
        """Which of the target's values the chart may read. A misspelling among its own is refused."""
        text = self._text_of(call.chart)
        for own in (source.values or {}, *helm_values.in_files(call.files)):
            text.refuse_misspellings(own)
        if source.values_key:
            key = tuple(source.values_key.split("."))
            return {(*key, *path) for path in text.reads(dig(values, *key) or {})}
        return text.reads(values) if source.values is None else set()

    def _varying_functions(self, call: Call) -> set[str]:
        try:
            return self._text_of(call.chart).varying_functions | varying_functions(str(call.layers()))
        except RenderError:  # The first run reports it.
            return set()

    def _text_of(self, chart: Path | str) -> ChartText:
        if chart not in self._texts:
            self._texts[chart] = ChartText(chart)
        return self._texts[chart]


def name_of(call: Call) -> str:
    return f"{shown(_operand(call.chart)).removeprefix('./')} (helm template)"


def _answer(call: Call, environment: Map | None = None) -> Answer:
    try:
        layers = call.layers()
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as lowest:
            lowest.write(helm_values.as_file(call.below))
            lowest.flush()
            text = programs.run(
                "helm", "template", "--include-crds", "--skip-tests", *call.flags,
                *(f"--values={path}" for path in (lowest.name, *map(programs.operand, call.files), "-")),
                *helm_values.as_integers(layers),
                "--", call.release or _release_of(call.chart), _operand(call.chart),
                stdin=helm_values.as_file(call.above),
                environment=_NO_CLUSTER | (environment or {}),
                censor=lambda complaint: censored(complaint, layers),
            )  # fmt: skip
    except RenderError as error:
        return error
    return list(map(sys.intern, text.split(_BETWEEN)))


def _second_answer(call: Call, after: Future[Answer] | None) -> Answer:
    """In another time zone, and in a later second than the run `after`, so that a time which it writes differs."""
    if after:
        after.result()
        time.sleep(1 - time.time() % 1)
    return _answer(call, {"TZ": "Pacific/Chatham"})


def _operand(chart: Path | str) -> str:
    return programs.operand(chart) if isinstance(chart, Path) else chart


def _release_of(chart: Path | str) -> str:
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
