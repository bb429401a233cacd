"""Running a job over several targets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from msgspec import Struct

from render.errors import RenderError
from render.jobs.build import Built, build
from render.manifests.result import Result
from render.project.file import Target
from render.project.run import Run
from render.project.sources import prepare_charts
from render.project.values import Unread, Values
from render.secrets import origins
from render.system import parallel

T = TypeVar("T")
_MOST_LISTED = 8


class Runner(Struct, frozen=True):
    run: Run
    workers: int = 1
    progress: Callable[[int, int], None] | None = None
    """Told how many targets are done, and of how many."""
    remark: Callable[[str], None] = lambda note: None
    """Given the notes that are about several targets at once."""

    def build_one(self, targets: list[Target]) -> Result:
        if len(targets) > 1:
            names = [target.name for target in targets]
            listed = ", ".join(names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "..."])
            cause = f"{len(targets)} targets cannot share a stream, since they belong to different clusters"
            raise RenderError(cause, f"name one of {listed}; or give -o DIR")
        [result] = self.each(lambda target, built: built.result, targets)
        return result.raise_on_errors()

    def prepare(self, targets: Iterable[Target]) -> None:
        prepare_charts(self.run, list(targets), self.workers)

    def each(
        self, job: Callable[[Target, Built], T], targets: list[Target], spared: Sequence[list[Unread]] = ()
    ) -> list[T]:
        """Build each target and hand it to the job, both in a worker. `spared` is of those that need no build."""

        def work(target: Target) -> tuple[T, list[Unread]]:
            with naming(target, len(targets) + len(spared) > 1):
                built = build(target, self.run)
                return job(target, built), built.unread

        self.prepare(targets)
        answers, all_unread = [], list(spared)
        for answer, unread in parallel.run(work, targets, self.workers):
            answers.append(answer)
            all_unread.append(unread)
            if self.progress:
                self.progress(len(answers), len(targets))
        for left_over in _judge_unread(all_unread):
            self.remark(str(left_over))
        return answers


@contextmanager
def naming(target: Target, is_one_of_several: bool) -> Iterator[None]:
    try:
        yield
    except RenderError as error:
        # A template's `fail` may quote a value. Those that cannot be read cannot have been quoted.
        with suppress(RenderError):
            secrets = origins.finder_of(origins.decrypted([], target.decrypted))
            error.cause, error.fix = secrets.hidden(error.cause), secrets.hidden(error.fix)
        with suppress(RenderError):
            secrets = origins.passwords_among(Values(target.layers).data)
            error.cause, error.fix = secrets.hidden(error.cause), secrets.hidden(error.fix)
        if is_one_of_several:
            error.cause += f" (target {target.name})"
        raise


def of_targets(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED} more" if names[_MOST_LISTED:] else ""
    )
    return f" (target{'s' if names[1:] else ''} {listed})"


def _judge_unread(by_target: Iterable[list[Unread]]) -> Iterator[Unread]:
    """A value that some targets share is a mistake only if every one of them has been seen not to read it."""
    seen: dict[tuple[object, ...], list[Unread]] = defaultdict(list)
    for unread in by_target:
        for each in dict.fromkeys(unread):
            seen[each.cause, each.at].append(each)
    for verdicts in seen.values():
        cause, fix, at, users, _ = verdicts[0]
        if len(verdicts) == users and any(each.is_mistake for each in verdicts):
            raise RenderError(cause, fix, at)
        if len(verdicts) == users > 1:
            yield verdicts[0]
