"""The steps from one set of manifests to the next. Nothing here talks to a cluster."""

import math
from base64 import b64encode
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from render.compare import immutable, recreating
from render.fields import Map, dig, mapping, same, string
from render.kube.conditions import has_condition
from render.kube.document import Document
from render.kube.kinds import apply_rank, is_built_in
from render.kube.schema.shapes import Schemas
from render.kube.stream import in_apply_order
from render.transform.gitops import ARGO_ON_SYNC, HELM_ON_INSTALL, HELM_ON_UPGRADE, hook_events
from render.wiring import Wiring
from render.wiring.webhooks import called_by_the_server
from render.yamlio.scalars import as_text, plain

Action = Literal["apply", "wait", "recreate", "delete", "keep"]
_Key = tuple[str, str, str, str]
_ON_INSTALL = HELM_ON_INSTALL | ARGO_ON_SYNC
_ON_UPGRADE = HELM_ON_UPGRADE | ARGO_ON_SYNC


class Step(Struct, frozen=True):
    action: Action
    kind: str
    namespace: str
    name: str
    reason: str
    object: Map
    """The new object. For `delete` and `keep`, the old one."""
    condition: str = ""
    """For `wait`, the type of the condition that must become true."""
    is_refused: bool = False
    """For `keep`: the new manifests change this object, and that change cannot be made."""

    def is_met_by(self, live: Map) -> bool:
        """For `wait`, given the object as the server has it now."""
        status = mapping(live, "status")
        if self.kind == "Deployment":  # Its old pods keep it available while the new ones fail.
            is_seen = status.get("observedGeneration") == dig(live, "metadata", "generation")
            if not is_seen or status.get("updatedReplicas") != status.get("replicas"):
                return False
        return has_condition(live, self.condition, "True")

    def __str__(self) -> str:
        return f"{self.action} {self.kind} {f'{self.namespace}/{self.name}'.removeprefix('/')}: {self.reason}"

    def __repr__(self) -> str:
        return f"<Step {self}>"  # The object may be a Secret.


class Upgrade:
    def __init__(self, before: list[Document], after: list[Document], namespace: str, allowed: Collection[str]) -> None:
        self._namespace, self._allowed = namespace, allowed
        self._schemas = Schemas(each for each in (*before, *after) if each.kind == "CustomResourceDefinition")
        self._olds, self._news = self._by_key(before), self._by_key(after)
        called = called_by_the_server(Wiring(after, namespace))
        self._called = {self._key(pod.document) for pod in called if pod.document.kind == "Deployment"}

    def steps(self) -> list[Step]:
        """What is new comes first, so that nothing is deleted before its successor is there."""
        gone = [old for key, old in self._olds.items() if key not in self._news]
        changed = {key for key, new in self._news.items() if not same(self._old_data(key), new.data)}
        if changed or gone:
            changed |= {key for key, new in self._news.items() if _is_a_task(new)}
        to_write = [new for key, new in self._news.items() if key in changed and self._is_due(new)]
        steps: list[Step] = []
        for _, documents in groupby(sorted(to_write, key=_rank), key=_rank):
            written = {document: self._write(document) for document in documents}
            steps += written.values()
            steps += (wait for each, step in written.items() if step.action != "keep" for wait in self._waits(each))
        return steps + [self._remove(old) for old in reversed(gone)]

    def _is_due(self, new: Document) -> bool:
        """A hook runs on its own events. One that is new to a cluster belongs to an app that is being installed."""
        if not _is_a_task(new):
            return True
        on_install, on_upgrade = (not hook_events(new).isdisjoint(each) for each in (_ON_INSTALL, _ON_UPGRADE))
        return (on_install and self._key(new) not in self._olds) or (on_upgrade and bool(self._olds))

    def _old_data(self, key: _Key) -> Map | None:
        return self._olds[key].data if key in self._olds else None

    def _write(self, new: Document) -> Step:
        if not (old := self._olds.get(self._key(new))):
            return self._step("apply", new, "it is new")
        if migration := recreating.stored_version_dropped(old, new):
            return self._step("keep", old, migration, is_refused=True)
        if _is_a_task(new):
            return self._step("recreate", new, "it is a hook, which runs on each upgrade")
        if _is_left_with_a_default(old, new):
            return self._step("recreate", new, "an apply cannot remove the `rollingUpdate` that the server added")
        if not (fixed := immutable.refused(old, new, self._schemas)):
            return self._step("apply", new, "it has changed")
        reason = f"{', '.join(map('.'.join, fixed))} cannot change in place"
        if (instead := recreating.instead(old)) and not self._is_allowed(old):
            return self._step("keep", old, f"{reason}; {instead}", is_refused=True)
        return self._step("recreate", new, reason)

    def _waits(self, new: Document) -> Iterator[Step]:
        if new.kind == "CustomResourceDefinition":
            yield self._step("wait", new, "its objects are refused until then", condition="Established")
        elif self._key(new) in self._called:
            yield self._step("wait", new, "the API server calls it", condition="Available")

    def _remove(self, old: Document) -> Step:
        if reason := self._why_kept(old):
            return self._step("keep", old, f"it is gone from the manifests, but {reason}")
        return self._step("delete", old, "it is gone from the manifests")

    def _why_kept(self, old: Document) -> str:
        if (reason := recreating.why_not_deleted(old)) and not self._is_allowed(old):
            return reason
        if old.kind in ("Namespace", "CustomResourceDefinition"):
            for key, each in {**self._olds, **self._news}.items():
                if self._is_within(each, old) and (key in self._news or self._why_kept(each)):
                    return f"{each} would go with it"
        return ""

    def _is_within(self, document: Document, holder: Document) -> bool:
        if holder.kind == "Namespace":
            return self._namespace_of(document) == holder.name
        defined = (string(holder.data, "spec", "group"), string(holder.data, "spec", "names", "kind"))
        return (document.group, document.kind) == defined

    def _is_allowed(self, document: Document) -> bool:
        return document.kind in self._allowed or f"{document.kind}/{document.name}" in self._allowed

    def _step(self, action: Action, of: Document, reason: str, condition: str = "", is_refused: bool = False) -> Step:
        return Step(action, of.kind, self._namespace_of(of), of.name, reason, _to_apply(of), condition, is_refused)

    def _by_key(self, documents: list[Document]) -> dict[_Key, Document]:
        found: dict[_Key, Document] = {}
        for document in in_apply_order(documents):
            if (events := hook_events(document)) and events.isdisjoint(_ON_INSTALL | _ON_UPGRADE):
                continue  # It is for a test, a rollback or an uninstall.
            if not document.name:
                raise document.error("it has no name, so an upgrade cannot find it again", "give it `metadata.name`")
            if not same(found.setdefault(self._key(document), document).data, document.data):
                raise document.error("it is given twice, and the two differ", "keep one of them")
        return found

    def _key(self, document: Document) -> _Key:
        """A built-in kind that has moved to another API group is still the same object."""
        group = "" if is_built_in(document.group) else document.group
        return group, document.kind, self._namespace_of(document), document.name

    def _namespace_of(self, document: Document) -> str:
        return "" if self._schemas.is_namespaced(document) is False else document.namespace or self._namespace


def _is_a_task(document: Document) -> bool:
    return document.kind in ("Job", "Pod") and bool(hook_events(document))


def _rank(document: Document) -> float:
    if document.group == "cert-manager.io":  # A pod may not start until its certificate is made.
        return apply_rank("apps", "Deployment") - 0.5
    if _is_a_task(document) and all(each.startswith("post") for each in hook_events(document)):
        return math.inf
    return apply_rank(document.group, document.kind)


def _is_left_with_a_default(old: Document, new: Document) -> bool:
    was, now = (mapping(each.data, "spec", "strategy") for each in (old, new))
    is_new = now.get("type") == "Recreate" != was.get("type")
    return (new.group, new.kind) == ("apps", "Deployment") and is_new and not was.get("rollingUpdate")


def _to_apply(document: Document) -> Map:
    """A server-side apply never removes a key that came as `stringData`, so that becomes `data`."""
    found: Map = plain(document.data)
    if (document.group, document.kind) == ("", "Secret") and mapping(found, "stringData") and not document.is_encrypted:
        encoded = {key: b64encode(as_text(text).encode()).decode() for key, text in found.pop("stringData").items()}
        found["data"] = mapping(found, "data") | encoded
    return found
