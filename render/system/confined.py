"""Running a function in a process of its own, which the kernel holds to limits of time and memory."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, NoReturn, TypeVar

from render.errors import RenderError
from render.system import process
from render.system.files import peek

T = TypeVar("T")
_SERVE_STANDARD_INPUT = "import pickle, sys; sys.path[:] = sys.argv[1:]; pickle.load(sys.stdin.buffer).serve(1)"


class Job(NamedTuple, Generic[T]):
    work: Callable[[], T]
    seconds: int
    memory: int
    """Past so many more bytes, the work gets a MemoryError."""
    too_slow: RenderError

    def run(self) -> T:
        """The work's result, or its RenderError. A fork is quicker, but is not safe in another's program."""
        answer = self._in_a_fork() if process.is_ours else self._in_a_new_python()
        try:
            result: T | RenderError = pickle.loads(answer)
        except (EOFError, pickle.UnpicklingError):  # The kernel ended it.
            raise self.too_slow from None
        if isinstance(result, RenderError):
            raise result
        return result

    def _in_a_fork(self) -> bytes:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            os.close(reading)
            self.serve(writing)
        os.close(writing)
        try:
            with os.fdopen(reading, "rb") as pipe:
                return pipe.read()
        finally:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def _in_a_new_python(self) -> bytes:
        fix = "give the template plain data, and functions that can be imported"
        try:
            job = pickle.dumps(self)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise RenderError(f"a variable cannot be sent to another process: {error}", fix) from None
        done = subprocess.run(
            [sys.executable, "-P", "-c", _SERVE_STANDARD_INPUT, *sys.path], input=job, capture_output=True
        )
        if done.returncode > 0:
            raise RenderError("a new Python process could not take over the work", fix)
        return done.stdout

    def serve(self, descriptor: int) -> NoReturn:
        def give_up(*_: object) -> None:
            raise self.too_slow

        try:
            # The timer's error says where the work was. Code in C may never let it run, so the kernel's limit follows.
            signal.signal(signal.SIGPROF, give_up)
            signal.setitimer(signal.ITIMER_PROF, self.seconds)
            _limit(resource.RLIMIT_CPU, self.seconds + 1)
            if sizes := peek("/proc/self/statm"):  # Only Linux enforces a limit on memory.
                _limit(resource.RLIMIT_AS, int(sizes.split()[0]) * resource.getpagesize() + self.memory)
            result: T | RenderError
            try:
                result = self.work()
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
