"""What a pod's answers prove about each of its ports."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from render.kube.conditions import has_condition
from render.live.asking import has_answered
from render.live.routes import Answer
from render.wiring import Pod, Wiring
from render.wiring.exposure import Exposure, State

_TRY_AGAIN = (429, 500, 503, 504)  # As an exporter answers when it is busy, or cannot collect.


class Verdict(NamedTuple):
    port: int | None
    """The app's own, also where its proxy answered. None for the pod as a whole."""
    state: State
    why: str
    answer: Answer


def judge(wiring: Wiring, pod: Pod, answers: dict[int, Answer]) -> Iterator[Verdict]:
    is_reached = any(map(has_answered, answers.values()))
    known = {each.port: each for each in wiring.metrics_of(pod)}
    in_front = {
        each.container.upstream.port: each.port for each in pod.listeners if each.is_proxy and each.container.upstream
    }
    for port, exposure in known.items():
        if port in answers:
            yield _of_a_known_port(wiring, exposure, answers[port], answers.get(in_front.get(port, 0)), is_reached)

    others = {port: each for port, each in answers.items() if port not in known and port not in in_front.values()}
    for port, answer in others.items():
        if answer.outcome == "metrics":
            yield Verdict(port, "open", _serves(answer), answer)
        elif answer.outcome == "credentials":
            yield Verdict(port, "own-auth", _asks(answer), answer)
        elif answer.status in _TRY_AGAIN:
            yield Verdict(port, "unknown", f"it answers {answer.status} on {_path(answer)}", answer)

    # A port that nothing shows may still be open, so a pod that could not be asked is not passed over.
    unsettled = ("failed",) if is_reached else ("failed", "silent")
    missed = [(port, answer) for port, answer in others.items() if answer.outcome in unsettled]
    if missed and not any(port in answers and answers[port].outcome in unsettled for port in known):
        port, answer = missed[0]
        yield Verdict(port if len(missed) == 1 else None, "unknown", _unsettled(answer), answer)


def _of_a_known_port(
    wiring: Wiring, exposure: Exposure, own: Answer, proxy: Answer | None, is_reached: bool
) -> Verdict:
    port, both = exposure.port, [own, proxy] if proxy else [own]
    for answer in both:
        if answer.outcome == "metrics":
            return Verdict(port, "open", _serves(answer), answer)
    if exposure.everyones_path:  # Only a token could show it, and none is sent.
        return Verdict(port, "open", exposure.evidence, both[-1])
    for answer in both:
        if answer.outcome == "failed" or (answer.outcome == "silent" and not is_reached):
            return Verdict(port, "unknown", _unsettled(answer), answer)

    guard = exposure.proxy or exposure.pod.proxy_on(port)
    if own.outcome == "credentials":
        return Verdict(port, "proxied" if guard else "own-auth", _asks(own), own)
    if own.outcome in ("other", "garbled"):
        what = f"answers {own.status} on {_path(own)}" if own.status else "does not speak HTTP"
        return Verdict(port, "unknown", f"it {what}; its metrics may be on another path", own)

    if (
        own.outcome == "silent"
        and exposure.is_admitted
        and wiring.policies_on(exposure.pod)
        and exposure.state == "open"
    ):
        return Verdict(port, "unknown", "its NetworkPolicies admit some callers, and not this route", own)
    if own.outcome == "refused" and exposure.state == "open" and not is_reached and _is_down(exposure.pod):
        return Verdict(port, "unknown", "the pod is not ready, and refuses connections", own)
    shut = "refuses connections" if own.outcome == "refused" else "is silent, while the pod answers on another"
    state: State = "closed"
    if not exposure.is_admitted and exposure.scope != "loopback":
        state = "policy"
    elif guard and proxy and proxy.status:
        state = "proxied"
    elif exposure.scope == "loopback" and not guard:
        state = "loopback"
    if guard and proxy and proxy.status:
        return Verdict(port, state, f"the port {shut}, and {guard.name} answers {proxy.status}", proxy)
    return Verdict(port, state, f"the port {shut}", own)


def _is_down(pod: Pod) -> bool:
    return has_condition(pod.template, "Ready", "False")


def _path(answer: Answer) -> str:
    path = urlsplit(answer.url).path
    return unquote(path.partition("/pods/")[2].partition("/proxy")[2] if "/pods/" in path else path)


def _serves(answer: Answer) -> str:
    return f"{_path(answer)} gives metrics to anyone"


def _asks(answer: Answer) -> str:
    return f"it answers {answer.status} on {_path(answer)}" if answer.status else "it demands a client certificate"


def _unsettled(answer: Answer) -> str:
    return answer.why if answer.outcome == "failed" else "nothing on the pod answers, so a firewall may be in the way"
