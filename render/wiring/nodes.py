"""Which nodes a pod can run on, and which of its ports are on the node itself."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from render.fields import Map, canonical, mapping, maps, string
from render.kube.ignition import POOL_LABEL
from render.kube.selectors import label_text, meets
from render.wiring.binds import scope_of
from render.wiring.containers import Listener, port_number
from render.wiring.pods import Pod

_ROLE = "node-role.kubernetes.io/"
# A group's role labels. Those of `master` and `arbiter` are NoSchedule taints too; other pools are workers.
_UNNAMED = "(another)"
_TAINTED = {"master": ("master", "control-plane"), "arbiter": ("arbiter",)}
_AFFINITY = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")


MOST_RIVALS = 50
"""Bounds the work where hundreds of pods, each on nodes of its own, use one port."""


class HostPort(NamedTuple):
    pod: Pod
    listener: Listener
    port: int
    host: str | None


def host_ports(pod: Pod) -> Iterator[HostPort]:
    for listener in pod.listeners:
        host_ip = string(listener.declared, "hostIP") or None
        if pod.host_network:
            yield HostPort(pod, listener, listener.port, host_ip if listener.host is None else listener.host)
        elif listener.declared and (port := port_number(listener.declared.get("hostPort"))):
            yield HostPort(pod, listener, port, host_ip or "")


def addresses_overlap(one: str | None, other: str | None) -> bool:
    """Loopback and the pod's own address can share a port. A host that is not shown is taken for all."""
    if one is None or other is None or "any" in (scope_of(one), scope_of(other)):
        return True
    return one.replace("localhost", "127.0.0.1") == other.replace("localhost", "127.0.0.1")


def _terms(pod: Pod) -> list[list[Map]]:
    """A node suits the pod if it meets every requirement of any one term."""
    common: list[Map] = [
        {"key": key, "operator": "In", "values": [label_text(value)]}
        for key, value in mapping(pod.spec, "nodeSelector").items()
    ]
    if name := string(pod.spec, "nodeName"):
        common.append({"key": "metadata.name", "operator": "In", "values": [name]})
    terms = maps(pod.spec, *_AFFINITY)
    return [common + maps(term, "matchExpressions") + maps(term, "matchFields") for term in terms] or [common]


def _pool(pod: Pod) -> str:
    return label_text(pod.document.labels.get(POOL_LABEL)) if pod.is_static else ""


def placement(pod: Pod) -> str:
    """Text that is equal for pods which can run on the same nodes."""
    return canonical([_terms(pod), pod.spec.get("tolerations"), _pool(pod)])


def node_groups(pods: Iterable[Pod]) -> list[str]:
    """`master`, `worker`, and every other role that one of these pods asks for."""
    roles = set()
    for pod in pods:
        roles.add(_pool(pod))
        for requirement in (each for term in _terms(pod) for each in term):
            if string(requirement, "key").startswith(_ROLE) and requirement.get("operator") in ("In", "Exists"):
                roles.add(requirement["key"].removeprefix(_ROLE))
    return ["master", "worker", *sorted(roles - {"", "master", "control-plane", "worker"})]


def is_placed_by_hand(pod: Pod) -> bool:
    """A bare pod that asks for no node and suits any is a static one: it runs wherever its file is put."""
    suits_any = _tolerates(pod, []) or pod.spec.get("priorityClassName") == "system-node-critical"
    return pod.document.kind == "Pod" and suits_any and _terms(pod) == [[]]


def groups_of(pod: Pod, groups: list[str]) -> list[str]:
    """The groups that a pod does not name are all alike to it, so one of them answers for the rest."""
    named = node_groups([pod])
    others = [each for each in groups if each not in named] if runs_on(pod, _UNNAMED) else []
    return [each for each in named if runs_on(pod, each)] + others


def runs_on(pod: Pod, group: str) -> bool:
    if pool := _pool(pod):
        return group == pool or (pool == "worker" and group not in _TAINTED)
    roles = [_ROLE + role for role in _TAINTED.get(group, (group, "worker"))]
    # A pod that asks for a group by name is taken to get there: not every cluster taints its control plane.
    asks = any(
        each.get("key") in roles and each.get("operator") in ("In", "Exists") for term in _terms(pod) for each in term
    )
    if group in _TAINTED and not (asks or pod.is_static or pod.spec.get("nodeName") or _tolerates(pod, roles)):
        return False

    def suits(requirement: Map) -> bool:
        key = string(requirement, "key")
        if not key.startswith(_ROLE):
            return True
        # Distributions give a role label an empty value or `true`; only its presence counts.
        return (key in roles) == (requirement.get("operator") in ("In", "Exists"))

    return any(all(map(suits, term)) for term in _terms(pod))


def _tolerates(pod: Pod, taints: list[str]) -> bool:
    return any(
        string(toleration, "effect") in ("", "NoSchedule")
        and (
            string(toleration, "key") in taints
            or (not toleration.get("key") and toleration.get("operator") == "Exists")
        )
        for toleration in maps(pod.spec, "tolerations")
    )


def share_nodes(one: Pod, other: Pod) -> bool | None:
    """Whether two pods can meet on a node. None when that depends on how the nodes are labelled."""
    if one.is_static and other.is_static and (one.namespace, one.name) == (other.namespace, other.name):
        return False  # One pool's file replaces the other's.
    if not any(runs_on(one, group) and runs_on(other, group) for group in node_groups((one, other))):
        return False
    pairs = [(mine, theirs) for mine in _terms(one) for theirs in _terms(other) if _satisfiable(mine + theirs)]
    if not pairs:
        return False
    return any(_keys(mine) <= _keys(theirs) or _keys(theirs) <= _keys(mine) for mine, theirs in pairs) or None


def _keys(term: list[Map]) -> set[str]:
    keys = {string(requirement, "key") for requirement in term}
    return {key for key in keys if not key.startswith(_ROLE)} - {"kubernetes.io/os", "kubernetes.io/arch"}


def _satisfiable(requirements: list[Map]) -> bool:
    for key in {string(requirement, "key") for requirement in requirements}:
        about = [each for each in requirements if string(each, "key") == key]
        values = [value for each in about if isinstance(each.get("values"), list) for value in each["values"]]
        nodes: list[Map] = [{}, {key: "\0"}, *({key: value} for value in values)]
        if not key.startswith(_ROLE) and not any(all(meets(each, labels) for each in about) for labels in nodes):
            return False
    return True
