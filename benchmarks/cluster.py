"""`audit --cluster` on a real API server. The cluster is the tests', in a network namespace of its own."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import output


def table(folder: Path, runs: int, data: Path | None) -> Iterator[str]:
    yield "| Route | Time |"
    yield "|---|---|"
    yield from output(
        ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.live.crowd", folder]
    ).splitlines()
