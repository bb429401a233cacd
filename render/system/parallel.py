"""Running one job for each of many targets, on every core, with results in the order of the input."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from render.errors import RenderError
from render.system import process

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_PER_WORKER = 4
_BATCHES_PER_WORKER = 8

_work_in_this_process: Callable[[int], Any]
"""Set in each worker as it starts. A forked worker inherits the job, so that need not be pickled."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(job: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """`map`, with the work dealt out to forked copies of this process.

    The first item is done before forking, so that imports and compiled templates are paid for once.
    """
    workers = min(workers, len(items) // _FEWEST_PER_WORKER)
    if workers < 2:
        yield from map(job, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    yield job(items[0])
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start, (lambda index: job(items[index]),))
    batch = max(1, len(items) // (workers * _BATCHES_PER_WORKER))
    try:
        yield from pool.map(_work, range(1, len(items)), chunksize=batch)
    except BrokenProcessPool:
        raise RenderError("a worker process died", "check the free memory, or try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:

    global _work_in_this_process
    _work_in_this_process = work
    process.is_ours = True
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the parent to report.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _work(index: int) -> Any:
    return _work_in_this_process(index)


def _end_with_parent() -> None:
    """A pool's workers outlive a parent that is killed, and would hold its lock on the output folder for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
