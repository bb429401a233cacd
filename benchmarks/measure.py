"""Timing whole processes, in turns, so that a busy moment hurts all of them alike."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0

    def __str__(self) -> str:
        milliseconds = self.seconds * 1000
        time = f"{milliseconds:.1f} ms" if milliseconds < 10 else f"{milliseconds:,.0f} ms"
        return f"{time}, {self.megabytes:.0f} MB" if self.megabytes else time


def output(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def process(command: Command, before: Callable[[], object] = lambda: None, status: int = 0) -> Callable[[], float]:
    def run() -> float:
        before()
        start = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if done.returncode != status:
            raise SystemExit(f"{command} exited with {done.returncode}: {done.stderr.decode()}")
        return seconds

    return run


def call(function: Callable[[], object], before: Callable[[], object] = lambda: None) -> Callable[[], float]:
    def run() -> float:
        before()
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return run


def medians(runs: int, *contenders: Callable[[], float]) -> list[float]:
    """The first round warms the file cache, and does not count."""
    rounds = [[contender() for contender in contenders] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def peak_megabytes(command: Command) -> float:
    """The largest process's peak. A small parent measures it, since a child's count starts from its parent's."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(output([sys.executable, "-c", script, *command])) / (1e6 if sys.platform == "darwin" else 1e3)


def allocated_megabytes(function: Callable[[], object]) -> float:
    """The peak of what Python allocates during a call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
