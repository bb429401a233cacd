"""Checks on Services."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from render.checks.base import Problem, error_if
from render.errors import closest, suggest
from render.fields import FieldPath, Map, maps
from render.kube.document import Document
from render.kube.kinds import is_built_in
from render.kube.placeholders import assume_defaults, is_unknown
from render.kube.selectors import describe_selector, label_text
from render.wiring import Pod, Service, Wiring
from render.wiring.access import Right
from render.wiring.containers import port_number, protocol_of

_POD_MAKING = (
    ("create", "", "pods"),
    ("patch", "", "pods"),
    ("update", "", "pods"),
    ("create", "apps", "deployments"),
    ("create", "apps", "statefulsets"),
    ("create", "apps", "daemonsets"),
)


def selects_nothing(wiring: Wiring) -> Iterator[Problem]:
    """A Service's selector matches no pod in its namespace. The message names the near miss.

    It is only a warning where the pods may be elsewhere: the input has none in that namespace, a custom
    resource of the selected name may stand for them, or an operator in the input may create or label
    pods and none of those at hand is evidently the one that was meant.
    """
    dangling = [service for service in wiring.services if service.selector["matchLabels"] and not service.pods]
    if not dangling:
        return
    operands = {document.kind.lower() for document in wiring.documents if not is_built_in(document.group)}

    @cache
    def pods_may_appear() -> bool:
        return any(may(wiring, pod, *action) for pod in wiring.pods for action in _POD_MAKING)

    for service in dangling:
        wanted = {key: label_text(value) for key, value in service.selector["matchLabels"].items()}
        nearby = wiring.pod_index.near(service.selector, service.namespace)
        if any(
            is_unknown(label_text(labels.get(key)))
            for labels in (wanted, *(pod.labels for pod in nearby))
            for key in wanted
        ):
            continue
        message = f"its selector ({describe_selector(service.selector)}) matches no pod"
        if service.namespace:
            message += f" in namespace {service.namespace}"
        if made_by := operands.intersection(wanted.values()):
            certain, fix = False, f"nothing, if the operator of the kind {made_by.pop()} makes these pods"
        elif pod := wiring.pod_index.first(service.selector):
            certain = True
            message += f"; it would match {pod}"
            fix = f"move the Service to namespace {pod.namespace}"
        elif nearby:
            pod = max(nearby, key=lambda pod: _likeness(service, wanted, pod))
            has = ", ".join(f"{key}={label_text(pod.labels[key])}" for key in wanted if key in pod.labels)
            message += f"; the nearest is {pod}, which has " + (has or "none of these labels")
            fix = "make the selector and the pod's labels agree, or waive this if they are set at run time"
            certain = _likeness(service, wanted, pod).is_evident or not pods_may_appear()
        else:
            certain, fix = False, "check the Service together with its workload"
        yield Problem(service.document, message, fix, ("spec", "selector"), error_if(certain))


def may(wiring: Wiring, pod: Pod, verb: str, group: str, resource: str) -> bool:
    return wiring.access.allows(pod.subject, Right(verb, group, resource), where=None) is True


class _Likeness(NamedTuple):
    is_evident: bool
    """This pod is evidently the one that was meant."""
    score: int


def _likeness(service: Service, wanted: dict[str, str], pod: Pod) -> _Likeness:
    labels = {key: label_text(value) for key, value in pod.labels.items()}
    wrong = {key: value for key, value in wanted.items() if labels.get(key) != value}
    serves = any(pod.behind(entry) for _, entry in service.ports)
    has_keys = wrong.keys() <= labels.keys()
    pairs = [f"{key}={value}" for key, value in labels.items()]
    misspelt = all(
        closest(value, [labels[key]], 0.85) if key in labels else closest(f"{key}={value}", pairs, 0.9)
        for key, value in wrong.items()
    )
    named = any(value and value in pod.name for value in wrong.values())
    evident = misspelt or (serves and (has_keys or named))
    signs = ((serves, 2), (has_keys, 1), (named, 1))
    return _Likeness(evident, 2 * (len(wanted) - len(wrong)) + sum(weight for holds, weight in signs if holds))


def cert_secret_shared(wiring: Wiring) -> Iterator[Problem]:
    """Two Services or Certificates ask for their certificates in one Secret.

    The certificate names only one of them. Both spellings of OpenShift's annotation count.
    """
    claimed: dict[tuple[str, str], Document] = {}
    reported = set()
    for claim in wiring.references("Service", "Certificate"):
        if claim.rule.use != "fills":
            continue
        document = claim.document
        first = claimed.setdefault((wiring.namespace_of(document), claim.name), document)
        if first.identity != document.identity and (document, claim.name) not in reported:
            reported.add((document, claim.name))
            message = f"claims the Secret {claim.name}, as does {first} ({first.position()})"
            yield Problem(document, message, "give each its own Secret", (*claim.path, claim.rule.name))


def target_port_unknown(wiring: Wiring) -> Iterator[Problem]:
    """A Service's `targetPort` is a name that no container of the selected pods declares."""
    for service in wiring.services:
        for index, entry in service.ports:
            target = entry.get("targetPort")
            if not isinstance(target, str) or not service.pods:
                continue
            target = assume_defaults(target)
            if not target or is_unknown(target) or any(pod.resolve(target, protocol_of(entry)) for pod in service.pods):
                continue
            declared = _declared_ports(service.pods)
            if any(port_number(port.get("containerPort")) is None for port in declared.get(target, ())):
                continue
            fix = "declare a port of that name and protocol on the container, or target a number"
            if others := declared.keys() - {target, ""}:
                fix += f"; or {suggest(target, others)}"
            message = f"targets the {protocol_of(entry)} port `{target}`, which {service.pods[0]} does not declare"
            yield Problem(service.document, message, fix, ("spec", "ports", index, "targetPort"))


def _declared_ports(pods: list[Pod]) -> dict[str, list[Map]]:
    ports = defaultdict(list)
    for container in (container for pod in pods for container in pod.containers):
        for port in maps(container.data, "ports"):
            ports[label_text(port.get("name"))].append(port)
    return ports


def target_on_loopback(wiring: Wiring) -> Iterator[Problem]:
    """A Service or PodMonitor leads to a port on which the app listens only on loopback, with no proxy in front.

    It is only a warning where loopback is the app's default, which a config file may change.
    """
    for pod in wiring.pods:
        aimed: list[tuple[int | None, Document, FieldPath]] = [
            (each.port, each.service.document, ("spec", "ports", each.index))
            for each in wiring.routes[pod]
            if each.protocol == "TCP"
        ]
        aimed += [(each.port, each.monitor.document, each.path) for each in wiring.scrapes[pod] if each.names_the_port]
        for port, document, path in aimed:
            if not port or pod.proxy_on(port) or pod.proxy_for(port):  # `proxy-bypass` speaks of these.
                continue
            exposure = wiring.exposure(pod, port)
            scope, bind = exposure.scope, exposure.bind
            is_alone = len({each.container.name for each in pod.on_port(port)}) < 2
            if scope == "loopback" and is_alone and (bind is None or bind.is_sure):
                message = f"leads to port {port} of {pod}, which listens only on loopback ({bind or 'by default'})"
                fix = "put a proxy in front of it (`render inject --protect`), or bind it to all addresses"
                yield Problem(document, message, fix, path, error_if(bind and bind.host_option), port)
