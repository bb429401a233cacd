"""Running a function in a forked copy of this process, which the kernel holds to limits of time and memory."""

import os
import pickle
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

from render.errors import RenderError
from render.system.files import peek

T = TypeVar("T")


def run(job: Callable[[], T], seconds: int, memory: int, too_slow: RenderError) -> T:
    """The job's result, or its RenderError. Past `memory` more bytes, the job gets a MemoryError."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reading)
        _serve(job, writing, seconds, memory, too_slow)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            answer = pipe.read()
    finally:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    try:
        result: T | RenderError = pickle.loads(answer)
    except (EOFError, pickle.UnpicklingError):  # The kernel ended it.
        raise too_slow from None
    if isinstance(result, RenderError):
        raise result
    return result


def _serve(job: Callable[[], object], descriptor: int, seconds: int, memory: int, too_slow: RenderError) -> NoReturn:
    def give_up(*_: object) -> None:
        raise too_slow

    try:
        # The timer's error says where the job was. Code in C may never let it run, so the kernel's limit follows.
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        _limit(resource.RLIMIT_CPU, seconds + 1)
        if sizes := peek("/proc/self/statm"):  # Only Linux enforces a limit on memory.
            _limit(resource.RLIMIT_AS, int(sizes.split()[0]) * resource.getpagesize() + memory)
        try:
            result = job()
        except RenderError as error:
            result = error
        signal.setitimer(signal.ITIMER_PROF, 0)
        with os.fdopen(descriptor, "wb") as pipe:
            pickle.dump(result, pipe)
    finally:
        os._exit(0)


def _limit(kind: int, most: int) -> None:
    soft, _ = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > most:
        resource.setrlimit(kind, (most, most))
