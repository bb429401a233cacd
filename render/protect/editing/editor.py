"""What all the edits of one run share: the log of changes, and adding objects under free names."""

from collections import defaultdict
from typing import Any

from render.fields import Map, clone, ensure_map, mapping
from render.kube import names
from render.kube.document import Document
from render.kube.selectors import split_run_time_labels
from render.protect.plan import OWN_LABEL, PortPlan
from render.wiring import Pod, Wiring


class Editor:
    def __init__(self, wiring: Wiring, plans: list[PortPlan]) -> None:
        self.wiring = wiring
        self.plans_of: dict[Pod, list[PortPlan]] = defaultdict(list)
        for plan in plans:
            self.plans_of[plan.port.pod].append(plan)
        self.added: list[Document] = []
        self.changes: list[str] = []
        self.notes: list[str] = []
        self._shared_moves: dict[Document, set[tuple[frozenset[int], int]]] = {}

    def log(self, document: Document, what: str) -> None:
        if document in self.wiring.existing:
            raise document.error(f"it is in `existing`, and would have to change: {what}", "put it in the input")
        self.changes.append(f"{document}: {what}")

    def note(self, pod: Pod, text: str) -> None:
        """Tell the user of something that the files cannot settle."""
        self.notes.append(f"{pod}: {text}")

    def create(self, pod: Pod, api_version: str, kind: str, name: str, body: Map, **metadata: Any) -> Document:
        """Add an object for a workload's sake, in its namespace unless `metadata` names another."""
        metadata = {"name": name, "namespace": pod.written_namespace, **metadata}
        if not metadata["namespace"]:
            del metadata["namespace"]
        document = pod.document.derive({"apiVersion": api_version, "kind": kind, "metadata": metadata, **body})
        self.wiring.add(document)
        self.added.append(document)
        self.log(document, "added")
        return document

    def free_name(self, pod: Pod, kind: str, suffix: str) -> str:
        return names.free(base_name(pod), suffix, lambda name: self.wiring.find(kind, name, pod.namespace))

    def moves_shared_under(self, policy: Document) -> set[tuple[frozenset[int], int]]:
        """The moves, from plain ports to a proxy's, that every pod which a policy selects is making."""
        if policy not in self._shared_moves:
            pods = self.only_pods_of(policy)
            moves = [{(each.port.plain, each.sidecar.port) for each in self.plans_of.get(pod, ())} for pod in pods]
            self._shared_moves[policy] = set.intersection(*moves) if moves else set()
        return self._shared_moves[policy]

    def only_pods_of(self, policy: Document) -> list[Pod]:
        """The workloads that a policy selects. Empty if it is not ours to edit, since it may select others too.

        A selector that is wider than a workload's own may also select pods that an operator makes later.
        """
        selector = mapping(policy.data, "spec", "podSelector")
        demanded, (_, owner) = mapping(selector, "matchLabels").keys(), split_run_time_labels(selector)
        pods = self.wiring.policed_by(policy)
        selectors = [mapping(pod.selector, "matchLabels") or pod.labels for pod in pods]
        is_narrow = owner or OWN_LABEL in demanded or all(own and own.keys() <= demanded for own in selectors)
        return pods if is_narrow and policy not in self.wiring.existing else []

    def own_labels(self, pod: Pod) -> Map:
        """Labels that select this workload's pods and no others. One is added if there are none such."""
        if OWN_LABEL not in pod.labels:
            for labels in (mapping(pod.selector, "matchLabels"), pod.labels):
                if labels and self.wiring.pod_index.select({"matchLabels": labels}, pod.namespace) == [pod]:
                    return dict(clone(labels))
        return {OWN_LABEL: self.own_label(pod)}

    def own_label(self, pod: Pod) -> str:
        """The value of a label that only this workload's pods have."""
        index = self.wiring.pod_index

        def holders(value: object) -> list[Pod]:
            return index.select({"matchLabels": {OWN_LABEL: value}}, pod.namespace)

        if OWN_LABEL not in pod.labels or holders(pod.labels[OWN_LABEL]) != [pod]:
            value = names.free(base_name(pod), pod.kind.lower()[:20], holders)
            self.label(pod, OWN_LABEL, value, "to single them out")
        return str(pod.labels[OWN_LABEL])

    def label(self, pod: Pod, key: str, value: str, why: str) -> None:
        if pod.labels.get(key) != value:
            self.log(pod.document, f"labelled its pods {key}={value}, {why}")
            pod.labels = ensure_map(pod.template, "metadata", "labels")
            pod.labels[key] = value
            self.wiring.pod_index.add_label(pod, key, value)


def base_name(pod: Pod) -> str:
    base = names.slug(pod.known_as)
    return base if base[:1].isalpha() else f"app-{base}".rstrip("-")
