"""A Helm chart as a source, rendered by the user's own `helm template`. In one run, equal work is done once."""

from __future__ import annotations

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tarfile import TarError
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from render.errors import RenderError
from render.fields import Map, dig, everything, fingerprint
from render.kube import random_fields, stream
from render.kube.document import Document
from render.project import helm_values, tripwire
from render.project.censor import censored
from render.project.chart_calls import Call
from render.project.chart_text import ChartText, ValuePath, description_of
from render.project.entries import SourceEntry
from render.system import programs
from render.transform import gitops

_NO_CLUSTER = {"KUBECONFIG": os.devnull, "HELM_KUBECONTEXT": None, "HELM_NAMESPACE": None}
_SELDOM_COLLECTED = "400"
"""helm runs for a moment. At Go's usual setting, it spends a sixth of that collecting garbage."""
_BETWEEN = "\n---\n"

Answer = list[str] | RenderError
"""helm's output, in pieces that are shared with those of other answers, since most are the same."""


class Charts:
    """What helm has answered in this run.

    Targets that ask the same share one answer, unless the chart makes values at random.
    """

    def __init__(self) -> None:
        self._answers: dict[tuple[Any, str], Answer] = {}
        """By what was asked, and for which target."""
        self._unequal_runs: dict[Any, tuple[list[str], list[str]]] = {}
        """The first two answers, where they differ. Any other differs from at least one of them."""
        self._texts: dict[Path | bytes, ChartText] = {}
        """By path, and by digest, so that equal charts share one."""
        self._parsed: dict[str, bytes] = {}

    def key(self, call: Call) -> Any:
        return self.text_of(call.chart).digest, fingerprint([call.release, call.flags, call.values.data])

    def prepare(self, calls: Iterable[Call], workers: int) -> None:
        """Run helm for many calls at once, before any of them is needed."""
        asking: dict[Any, dict[str, Call]] = defaultdict(dict)
        for call in calls:
            if ((key := self.key(call)), call.target) not in self._answers:
                asking[key][call.target] = call
        with TemporaryDirectory() as scratch:
            pool = ThreadPoolExecutor(workers)
            try:
                self._ask(pool, asking, Path(scratch))
            finally:
                pool.shutdown(cancel_futures=True)

    def _ask(self, pool: ThreadPoolExecutor, asking: dict[Any, dict[str, Call]], scratch: Path) -> None:
        firsts = {key: next(iter(by_target.values())) for key, by_target in asking.items()}
        runs, in_doubt = self._first_runs(pool, firsts, scratch)
        again = {}
        for key in in_doubt:
            if key not in runs or isinstance(runs[key].result(), RenderError):
                runs[key] = pool.submit(_answer, firsts[key])
                needs_a_later_second = tripwire.UTC in self._varying_functions(firsts[key])
                again[key] = pool.submit(_second_answer, firsts[key], runs[key] if needs_a_later_second else None)

        own_runs = {}
        for key, by_target in asking.items():
            answer = runs[key].result()
            second = again[key].result() if key in again else answer
            varies = isinstance(answer, list) and second != answer
            if varies and isinstance(answer, list) and isinstance(second, list):
                self._unequal_runs[key] = answer, second
            for target, call in by_target.items():
                own_runs[key, target] = pool.submit(_answer, call) if varies and call is not firsts[key] else runs[key]
        self._answers |= {asked: run.result() for asked, run in own_runs.items()}

    def _first_runs(
        self, pool: ThreadPoolExecutor, calls: dict[Any, Call], scratch: Path
    ) -> tuple[dict[Any, Future[Answer]], list[Any]]:
        """The runs, and the calls that may vary. Those run with tripwires, or not yet if they can have none."""
        copies: dict[bytes, Path | None] = {}
        runs, in_doubt = {}, []
        for key, call in calls.items():
            if not self._varying_functions(call):
                runs[key] = pool.submit(_answer, call)
                continue
            in_doubt.append(key)
            if (digest := self.text_of(call.chart).digest) not in copies:
                copies[digest] = self._with_tripwires(call.chart, scratch / f"{len(copies)}.tgz")
            if (copy := copies[digest]) and not tripwire.varying_functions(_texts_of(call.values.data)):
                runs[key] = pool.submit(_answer, replace(call, chart=copy))
        return runs, in_doubt

    def _with_tripwires(self, chart: Path, to: Path) -> Path | None:
        with suppress(RenderError, OSError, TarError, EOFError):  # helm says what is wrong with the chart itself.
            if changed := tripwire.rigged(self.text_of(chart).varying_files):
                return tripwire.copy(chart, changed, to)
        return None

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
        return gitops.for_any_tool(documents)

    def values_read(self, call: Call, entry: SourceEntry, values: Map) -> set[ValuePath]:
        """Which of the target's values the chart may read. A misspelling among its own is refused."""
        text = self.text_of(call.chart)
        for layer in call.own:
            text.refuse_misspellings(layer)
        key = tuple(filter(None, entry.settings.values_key.split(".")))
        read = {(*key, *path) for path in text.reads(dig(values, *key) or {})} if entry.gets_target_values else set()
        return read.union(*(layer.reads for layer in call.own))

    def _varying_functions(self, call: Call) -> set[str]:
        try:
            return self.text_of(call.chart).varying_functions | tripwire.varying_functions(_texts_of(call.values.data))
        except RenderError:  # The first run reports it.
            return set()

    def text_of(self, chart: Path) -> ChartText:
        if chart not in self._texts:
            text = ChartText(chart)
            self._texts[chart] = self._texts.setdefault(text.digest, text)
        return self._texts[chart]


def _texts_of(values: Map) -> str:
    return "\n".join(holder[key] for holder, key in everything(values) if isinstance(holder[key], str))


def name_of(call: Call) -> str:
    return f"{call.name} (helm template)"


def _answer(call: Call, environment: Map | None = None) -> Answer:
    values = call.values.data
    try:
        text = programs.run(
            "helm", "template", "--include-crds", "--skip-tests", *call.flags,
            "--values=-", *helm_values.as_integers(values),
            "--", call.release or description_of(call.chart).name.lower(), programs.operand(call.chart),
            stdin=helm_values.as_file(values),
            environment=_NO_CLUSTER | {"GOGC": os.environ.get("GOGC", _SELDOM_COLLECTED)} | (environment or {}),
            censor=lambda complaint: censored(complaint, [values]),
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
