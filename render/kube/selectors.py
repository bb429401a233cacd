"""Label selectors, and an index that answers one without looking at every object."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from render.fields import Map, mapping, maps, sequence, string
from render.kube.placeholders import assume_defaults
from render.yamlio.scalars import as_text


class Labelled(Protocol):
    @property
    def labels(self) -> Map: ...

    @property
    def namespace(self) -> str: ...


T = TypeVar("T", bound=Labelled)

# Controllers put these labels on pods, so a selector may name them though no template does.
_JOB_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"
_RUN_TIME_LABELS = frozenset(
    "apps.kubernetes.io/pod-index batch.kubernetes.io/job-completion-index controller-revision-hash"
    " pod-template-hash rollouts-pod-template-hash".split()
).union(_JOB_LABELS, [_POD_NAME_LABEL])


def label_text(value: Any) -> str:
    if type(value) is str:
        return value
    return "" if value is None else str(as_text(assume_defaults(value)))


def may_share_namespace(one: str, other: str) -> bool:
    """An object with no namespace goes wherever it is applied."""
    return one == other or not one or not other


def meets(requirement: Map, labels: Map) -> bool:
    key, values = string(requirement, "key"), [label_text(value) for value in sequence(requirement, "values")]
    match requirement.get("operator"):
        case "In":
            return key in labels and label_text(labels[key]) in values
        case "NotIn":
            return key not in labels or label_text(labels[key]) not in values
        case "Exists":
            return key in labels
        case "DoesNotExist":
            return key not in labels
    return True


def matches(selector: Map, labels: Map) -> bool:
    for key, value in mapping(selector, "matchLabels").items():
        if key not in labels or (labels[key] != value and label_text(labels[key]) != label_text(value)):
            return False
    return all(meets(requirement, labels) for requirement in maps(selector, "matchExpressions"))


def split_run_time_labels(selector: Map) -> tuple[Map, str]:
    """A selector less the labels that controllers set, and the name of the workload that those imply, if any."""
    labels = mapping(selector, "matchLabels")
    if _RUN_TIME_LABELS.isdisjoint(labels):
        return selector, ""
    job = next((string(labels, key) for key in _JOB_LABELS if key in labels), "")
    rest = {key: value for key, value in labels.items() if key not in _RUN_TIME_LABELS}
    return {**selector, "matchLabels": rest}, job or string(labels, _POD_NAME_LABEL).rpartition("-")[0]


def selects(selector: Map, workload: str, labels: Map) -> bool:
    """`matches`, for the pods of the workload with this name."""
    rest, owner = split_run_time_labels(selector)
    return owner in ("", workload) and matches(rest, labels)


def describe_selector(selector: Map) -> str:
    pairs = [f"{key}={label_text(value)}" for key, value in mapping(selector, "matchLabels").items()]
    terms = [f"{string(term, 'key')} {string(term, 'operator')}" for term in maps(selector, "matchExpressions")]
    return ", ".join(pairs + terms)


class LabelIndex(Generic[T]):
    def __init__(self, items: Iterable[T] = ()) -> None:
        self._buckets: dict[tuple[str | None, str, str], list[T]] = {}
        self._by_key: dict[str, list[T]] = {}
        for item in items:
            self.add(item)

    def add(self, item: T) -> None:
        self.add_label(item, "", "")
        for key, value in item.labels.items():
            if key:
                self.add_label(item, key, label_text(value))

    def add_label(self, item: T, key: str, value: str) -> None:
        self._buckets.setdefault((item.namespace, key, value), []).append(item)
        self._buckets.setdefault((None, key, value), []).append(item)
        self._by_key.setdefault(key, []).append(item)

    def _having(self, namespace: str, key: str, value: str) -> tuple[list[T], list[T]]:
        if not namespace:
            return self._buckets.get((None, key, value), []), []
        return self._buckets.get((namespace, key, value), []), self._buckets.get(("", key, value), [])

    def select(self, selector: Map, namespace: str) -> list[T]:
        """What a selector matches in a namespace; with no namespace, in all of them."""
        return list(self._matching(selector, namespace))

    def first(self, selector: Map) -> T | None:
        return next(self._matching(selector, ""), None)

    def _matching(self, selector: Map, namespace: str) -> Iterator[T]:
        """Each demand of the selector names some buckets that hold all its matches. Only the smallest are read."""
        labels = mapping(selector, "matchLabels").items() or [("", "")]
        candidates: list[Sequence[list[T]]] = [self._having(namespace, key, label_text(value)) for key, value in labels]
        for term in maps(selector, "matchExpressions"):
            key, values = string(term, "key"), dict.fromkeys(map(label_text, sequence(term, "values")))
            if term.get("operator") == "In":
                candidates.append([bucket for value in values for bucket in self._having(namespace, key, value)])
            elif term.get("operator") == "Exists":
                candidates.append([self._by_key.get(key, [])])
        for bucket in min(candidates, key=lambda buckets: sum(map(len, buckets))):
            yield from (
                item
                for item in bucket
                if may_share_namespace(item.namespace, namespace) and matches(selector, item.labels)
            )

    def near(self, selector: Map, namespace: str, limit: int = 25) -> list[T]:
        """Candidates for what a selector was meant to match: those that share a label, then any."""
        pairs = [(key, label_text(value)) for key, value in mapping(selector, "matchLabels").items()]
        buckets = [bucket for pair in (*pairs, ("", "")) for bucket in self._having(namespace, *pair)]
        return list({id(item): item for bucket in buckets for item in bucket[:limit]}.values())
