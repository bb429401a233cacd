"""Running one job for each of many targets, on every core, with results in the order of the input."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NoReturn, TypeVar

from render.errors import RenderError

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_PER_WORKER = 4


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
    yield job(items[0])
    rest = items[1:]
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for number in range(workers):
            reading, writing = os.pipe()
            pipes.append(stack.enter_context(os.fdopen(reading, "rb")))
            if (child := os.fork()) == 0:
                _work(job, rest[number::workers], writing, pipes)
            os.close(writing)
            stack.callback(_stop, child)
        for index in range(len(rest)):
            try:
                result = pickle.load(pipes[index % workers])
            except (EOFError, pickle.UnpicklingError):
                raise RenderError("a worker process died", "check the free memory, or try --jobs 1") from None
            if isinstance(result, BaseException):
                raise result
            yield result


def _work(job: Callable[[T], R], items: Sequence[T], descriptor: int, inherited: list[IO[bytes]]) -> NoReturn:
    try:
        for pipe in inherited:  # So that a write fails, and this process ends, if the parent is killed.
            pipe.close()
        with os.fdopen(descriptor, "wb") as pipe:
            try:
                for item in items:
                    pipe.write(pickle.dumps(job(item)))
                    pipe.flush()
            except Exception as error:
                pipe.write(pickle.dumps(error))
    finally:
        os._exit(0)


def _stop(child: int) -> None:
    with suppress(OSError):
        os.kill(child, 9)
        os.waitpid(child, 0)
