"""Sending as few requests as will settle each port, and only so many at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from render.live.cluster import MOST_IN_FLIGHT
from render.live.routes import Answer, Route
from render.live.workloads import Running

SECONDS, PATIENT_SECONDS = 3.0, 10.0
# Of a port's answers, the one that says most comes first. A path that was not settled outweighs one that was refused.
_WEIGHT = ("metrics", "failed", "silent", "credentials", "other", "garbled", "refused")

Progress = Callable[[int, int], None]


class Target(NamedTuple):
    pod: Running
    port: int
    paths: tuple[str, ...]
    is_known: bool
    """The objects show it to be for metrics."""
    should_listen: bool
    """They show nothing that closes it, either."""


def ask_all(route: Route, targets: list[Target], progress: Progress | None) -> dict[Target, Answer]:
    answers = _in_parallel(lambda target: _ask(route, target, SECONDS), targets, progress)
    # Some exporters take long to collect. So silence gets a second chance, unless the whole pod seems cut off.
    reached = {target.pod for target, answer in answers.items() if has_answered(answer)}
    refusing = {target.pod for target, answer in answers.items() if answer.outcome == "refused"}
    slow = [
        target
        for target, answer in answers.items()
        if answer.outcome == "silent"
        and (target.pod in refusing or answer.status or (target.is_known and target.pod in reached))
    ]
    return answers | _in_parallel(lambda target: _ask_patiently(route, target), slow, progress)


def has_answered(answer: Answer) -> bool:
    """A refused connection does not count, since a firewall on the way may have sent that."""
    return answer.status is not None or answer.outcome in ("credentials", "garbled")


def _in_parallel(
    ask: Callable[[Target], Answer], targets: Iterable[Target], progress: Progress | None
) -> dict[Target, Answer]:
    pool = ThreadPoolExecutor(MOST_IN_FLIGHT)
    try:
        asked = {target: pool.submit(ask, target) for target in targets}
        for done, _ in enumerate(as_completed(asked.values()), 1):
            if progress:
                progress(done, len(asked))
        return {target: future.result() for target, future in asked.items()}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _ask(route: Route, target: Target, seconds: float) -> Answer:
    answer = _ask_one(route, target, seconds)
    if answer.outcome == "refused" and target.should_listen:  # It may listen only in the leader, or only on IPv6.
        others = (_ask_one(route, target._replace(pod=each), seconds) for each in target.pod.stand_ins)
        return next((each for each in others if has_answered(each)), answer)
    return answer


def _ask_one(route: Route, target: Target, seconds: float) -> Answer:
    """Plain HTTP first: a server of HTTPS refuses that at once, where a plain one may wait for ever on a handshake."""
    first, *others = target.paths
    scheme, answer = "http", route.ask(target.pod, "http", target.port, first, seconds)
    if answer.outcome == "garbled" or answer.status == 400:
        secure = route.ask(target.pod, "https", target.port, first, seconds)
        if secure.outcome != "garbled":
            scheme, answer = "https", secure
    if answer.status in (301, 307, 308) and not first.endswith("/"):  # As apps in Python send /metrics to /metrics/.
        others.insert(0, first + "/")
    answers = [answer]
    for path in others:
        if answer.status is None or answers[-1].outcome == "metrics":
            break
        answers.append(route.ask(target.pod, scheme, target.port, path, seconds))
    return min(answers, key=lambda each: _WEIGHT.index(each.outcome))


def _ask_patiently(route: Route, target: Target) -> Answer:
    """If the metrics still do not come, a path that costs nothing shows whether the port itself can be reached."""
    answer = _ask(route, target, PATIENT_SECONDS)
    if answer.outcome == "silent" and has_answered(_ask(route, target._replace(paths=("/robots.txt",)), SECONDS)):
        return answer._replace(outcome="failed", why=f"it takes over {PATIENT_SECONDS:.0f} s to answer")
    return answer
