"""Closing a port with NetworkPolicies, so that every other port admits exactly whom it did before.

Policies only ever add to what is admitted, so none can close a port that another opens. Each that covers the port
must stop covering it; and a pod that had no policy gets one that admits everyone to everything else.
"""

from collections.abc import Iterator

from render.fields import Map, clone, ensure_map, mapping, maps, sequence
from render.kube import names
from render.kube.document import Document
from render.protect.editing.editor import Editor, base_name
from render.protect.plan import OWN_LABEL, PortPlan
from render.wiring import Pod
from render.wiring.containers import port_number
from render.wiring.policies import entry_covers, isolates, rule_covers

_LAST_PORT = 65535
_EVERY_PORT: list[Map] = [{"protocol": "TCP"}, {"protocol": "UDP"}, {"protocol": "SCTP"}]


def close(editor: Editor, pod: Pod, plans: list[PortPlan]) -> None:
    closed = sorted({number for plan in plans for number in plan.port.plain})
    listed = ", ".join(map(str, closed))
    isolating = [policy for policy in editor.wiring.policies_on(pod) if isolates(policy, "Ingress")]
    if not isolating:
        selector = {"matchLabels": editor.own_labels(pod)}
        spec = {"podSelector": selector, "policyTypes": ["Ingress"], "ingress": _without([{}], pod, closed)}
        _create(editor, pod, editor.free_name(pod, "NetworkPolicy", "metrics"), spec)
        editor.log(pod.document, f"port {listed} is closed by a NetworkPolicy")
    is_denied_from_outside = any(policy in editor.wiring.existing for policy in isolating)
    for policy in isolating:
        spec = mapping(policy.data, "spec")
        is_ours = policy not in editor.wiring.existing and spec.get("ingress") == _without([{}], pod, closed)
        if is_ours and is_denied_from_outside:  # An earlier run did not know of the deny, and undid it.
            spec["ingress"] = [{"ports": [{"port": plan.sidecar.port, "protocol": "TCP"} for plan in plans]}]
            editor.log(policy, "admits callers only to the proxy, since a policy in `existing` restricts the pod")
        if not any(rule_covers(rule, pod, number) for rule in maps(spec, "ingress") for number in closed):
            continue
        if editor.only_pods_of(policy) == [pod]:
            spec["ingress"] = _without(maps(spec, "ingress"), pod, closed)
            editor.log(policy, f"no longer admits anyone to port {listed}")
        else:
            _split_off(editor, policy, pod, closed)


def _create(editor: Editor, pod: Pod, name: str, spec: Map) -> Document:
    return editor.create(pod, "networking.k8s.io/v1", "NetworkPolicy", name, {"spec": spec})


def _split_off(editor: Editor, policy: Document, pod: Pod, closed: list[int]) -> None:
    """Give the pod a narrower copy of a policy that it shares with others, and take it out of the original."""
    label, spec = editor.own_label(pod), mapping(policy.data, "spec")
    excluded = _excluded(ensure_map(spec, "podSelector"))
    copy = clone({**spec, "podSelector": _selector_for(spec["podSelector"], label)})
    copy["ingress"] = _without(maps(copy, "ingress"), pod, closed)
    excluded.append(label)
    base = f"{names.slug(policy.name)}-{base_name(pod)}".lstrip("-")
    name = names.free(base, "metrics", lambda name: editor.wiring.find("NetworkPolicy", name, pod.namespace))
    editor.log(policy, f"no longer selects {pod}, which has the same rules, less its metrics port, in {name}")
    _create(editor, pod, name, copy)


def _is_exclusion(term: Map) -> bool:
    return term.get("key") == OWN_LABEL and term.get("operator") == "NotIn" and isinstance(term.get("values"), list)


def _excluded(selector: Map) -> list[str]:
    """The list of workloads that a selector leaves out, which is added if there is none."""
    if not any(map(_is_exclusion, maps(selector, "matchExpressions"))):
        selector["matchExpressions"] = [
            *sequence(selector, "matchExpressions"),
            {"key": OWN_LABEL, "operator": "NotIn", "values": []},
        ]
    return sequence(next(filter(_is_exclusion, maps(selector, "matchExpressions"))), "values")


def _selector_for(selector: Map, label: str) -> Map:
    own: Map = {"matchLabels": {**mapping(selector, "matchLabels"), OWN_LABEL: label}}
    if terms := [term for term in maps(selector, "matchExpressions") if not _is_exclusion(term)]:
        own["matchExpressions"] = terms
    return own


def _without(rules: list[Map], pod: Pod, closed: list[int]) -> list[Map]:
    """The same rules, less these ports. One that has no port left must go, or it would admit to all."""
    kept = []
    for rule in rules:
        if not any(rule_covers(rule, pod, number) for number in closed):
            kept.append(rule)
        elif ports := [part for entry in maps(rule, "ports") or _EVERY_PORT for part in _around(entry, pod, closed)]:
            kept.append({**rule, "ports": ports})
    return kept


def _around(entry: Map, pod: Pod, closed: list[int]) -> Iterator[Map]:
    """An entry of `ports` as ranges that leave out the closed ones."""
    gaps = [number for number in closed if entry_covers(entry, pod, number)]
    if not gaps:
        yield dict(entry)
        return
    first, last = 1, _LAST_PORT
    if entry.get("port") is not None:
        first = pod.resolve(entry["port"]) or first
        last = port_number(entry.get("endPort")) or first
    for gap in (*gaps, last + 1):
        if first < gap - 1:
            yield {"protocol": "TCP", "port": first, "endPort": gap - 1}
        elif first < gap:
            yield {"protocol": "TCP", "port": first}
        first = gap + 1
