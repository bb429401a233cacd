"""The one comparison behind `diff`, `test` and the pytest fixture: by object identity and parsed value."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, Literal

from msgspec import Struct

from render.compare import embedded, recreating
from render.compare.masks import Masks, masked
from render.fields import Map, canonical, same
from render.kube.document import Document, Identity
from render.kube.random_fields import RANDOM, steady
from render.kube.schema.shapes import Schemas
from render.kube.workloads import templates
from render.secrets.forms import MASKED
from render.secrets.hiding import Secrets
from render.yamlio.scalars import plain
from render.yamlio.writer import dump

Change = Literal["added", "removed", "changed"]
HIDDEN = "<hidden>"

_POD_SPEC = re.compile(r"^\.spec(?:\.jobTemplate\.spec)?\.template\.spec(?=\.)")
_CHANGES: dict[str, Change] = {"dictionary_item_added": "added", "dictionary_item_removed": "removed"}
_LONGEST_INLINE = 120


class Difference(Struct):
    kind: str
    namespace: str
    name: str
    change: Change
    path: str = ""
    """Empty for a whole object. A pod template's fields are named from its `spec`."""
    before: Any = None
    after: Any = None
    lines: tuple[str, ...] = ()
    """For text or a large value, the lines that changed, each led by `-`, `+` or a space."""
    immutable: bool = False
    """The API server will refuse this as an update. The object must be recreated, unless `instead` says otherwise."""
    instead: str = ""
    """For a change that the server will refuse, to an object that holds data: what to do, short of deleting it."""

    group: str = ""
    subject: str = ""
    """The object, as a report names it. It has its API group where two groups have its kind."""

    @property
    def summary(self) -> str:
        return f"{self._what} (immutable)" if self.immutable else self._what

    @property
    def _what(self) -> str:
        if not self.path or self.lines:
            return f"{self.path}: {self.change}".removeprefix(": ")
        if self.change == "changed":
            return f"{self.path}: {_inline(self.before)} -> {_inline(self.after)}"
        return f"{self.path}: {self.change} {_inline(self.after if self.change == 'added' else self.before)}"

    def __str__(self) -> str:
        return "\n    ".join((f"{self.subject}: {self.summary}", *self.lines))


class _Secret(str):
    """Compares as the value. Only `safe` is ever shown."""

    safe: str

    @classmethod
    def of(cls, value: Any, safe: str) -> _Secret:
        secret = cls(json.dumps(value))
        secret.safe = safe.replace(MASKED, HIDDEN)
        return secret


class _WholeTexts:
    """Keeps deepdiff from comparing the lines of two texts itself, which is slow, and which we would not show."""

    def match(self, level: Any) -> bool:
        return isinstance(level.t1, str) and isinstance(level.t2, str)

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if level.t1 != level.t2:
            diff_instance.custom_report_result("values_changed", level)
        return True

    def normalize_value_for_hashing(self, parent: Any, obj: Any) -> Any:
        return obj


def compare(
    before: list[Document], after: list[Document], masks: Masks = (), values: Any = None, secrets: Secrets | None = None
) -> list[Difference]:
    """Those that the server will refuse come first. `values` are those from which the objects were made."""
    secrets = secrets or Secrets([*before, *after], values)
    olds, news = _by_identity(before), _by_identity(after)
    schemas = Schemas(each for each in after if each.kind == "CustomResourceDefinition")
    differences: list[Difference] = []
    groups_with = Counter(kind for _, kind in {(each.group, each.kind) for each in (*before, *after)})
    for identity in {**news, **olds}:
        group, kind, namespace, name, _ = identity
        subject = identity._replace(kind=f"{kind}.{group}") if group and groups_with[kind] > 1 else identity
        about = partial(Difference, kind, namespace, name, group=group, subject=str(subject))
        for old, new in zip_longest(*_without_equals(olds[identity], news[identity], masks)):
            if old is None or new is None:
                differences.append(about("added" if old is None else "removed"))
            else:
                differences += _explain(about, old, new, schemas, secrets)
    return sorted(differences, key=lambda each: not (each.immutable or each.instead))


def _by_identity(documents: list[Document]) -> dict[Identity, list[Document]]:
    found = defaultdict(list)
    for document in map(steady, documents):
        found[document.identity].append(document)
    return found


def _without_equals(olds: list[Document], news: list[Document], masks: Masks) -> tuple[list[Document], list[Document]]:
    """Objects with `generateName` share an identity; equal ones pair off first."""
    if len(olds) == len(news) == 1 and olds[0].has_the_same_text(news[0]):
        return [], []
    if not olds or not news:
        return olds, news
    if masks:
        olds, news = ([masked(document, masks) for document in side] for side in (olds, news))
    if len(olds) == len(news) == 1:
        return ([], []) if same(olds[0].data, news[0].data) else (olds, news)
    waiting: dict[str, list[Document]] = defaultdict(list)
    for new in news:
        waiting[canonical(new.data)].append(new)
    unmatched = []
    for old in olds:
        if twins := waiting[canonical(old.data)]:
            twins.pop()
        else:
            unmatched.append(old)
    return unmatched, [new for twins in waiting.values() for new in twins]


def _explain(
    about: Callable[..., Difference], old: Document, new: Document, schemas: Schemas, secrets: Secrets
) -> Iterator[Difference]:
    from deepdiff import DeepDiff

    from render.compare.align import ORDER, align, step_of
    from render.compare.immutable import refused
    from render.compare.stored import respelt, shape_of

    new = new.derive(respelt(new.data, old.data, shape_of(new)))
    is_made_anew = RANDOM in new.name
    fixed = [] if is_made_anew else [tuple(map(step_of, path)) for path in refused(old, new, schemas)]
    instead, migration = recreating.instead(old) if fixed else "", recreating.stored_version_dropped(old, new)
    aligned = align(_comparable(old, secrets), _comparable(new, secrets))
    report = DeepDiff(
        *aligned,
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
        ignore_type_subclasses=True,
        custom_operators=[_WholeTexts()],
    )
    levels = [level for found in report.values() for level in found]
    has_pods = any(templates(new))
    for level in sorted(levels, key=_in_natural_order):
        change, steps = _CHANGES.get(level.report_type, "changed"), level.path(output_format="list")
        path = _POD_SPEC.sub("", "".join(steps)) if has_pods else "".join(steps)
        path = path.replace(ORDER, f" {ORDER}").replace("\0", "").removeprefix(".")
        before = None if change == "added" else _shown(level.t1)
        after = None if change == "removed" else _shown(level.t2)
        if change == "changed" and (_differs_only_in_secrets(before, after) or _differs_only_in_secrets(after, before)):
            before = after = HIDDEN
        is_fixed = any(all(ours == theirs for ours, theirs in zip(steps, each, strict=False)) for each in fixed)
        advice = instead if is_fixed else ""
        if migration and steps[:2] == [".spec", ".versions"] and change == "removed":
            advice = migration
        yield about(change, path, before, after, tuple(_lines(before, after)), is_fixed, advice)


def _differs_only_in_secrets(safe: Any, other: Any) -> bool:
    """What stands where the other side has a secret is most likely the secret's old value."""
    if not isinstance(safe, str) or isinstance(other, dict | list):
        return False
    first, *rest = safe.replace(MASKED, HIDDEN).split(HIDDEN)
    if not rest:
        return False
    one_secret = re.fullmatch(f"{re.escape(first)}.*{re.escape(rest[0])}", str(other)) if len(rest) == 1 else None
    return safe == other or safe in (MASKED, HIDDEN) or one_secret is not None


def _in_natural_order(level: Any) -> list[str]:
    """Sorts `[2]` before `[10]`."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(9), step) for step in level.path(output_format="list")]


def _comparable(document: Document, secrets: Secrets) -> Map:
    return secrets.hidden(document.derive(plain(document.data)), _Secret.of).data


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return value.safe if isinstance(value, _Secret) else value


def _inline(value: Any) -> str:
    """A string is quoted when it could be taken for something else, so `1` and `"1"` read differently."""
    bare = isinstance(value, str) and (value == HIDDEN or dump(value) == value + "\n")
    return value if bare else json.dumps(value, ensure_ascii=False)


def _lines(before: Any, after: Any) -> Iterator[str]:
    old, new = embedded.as_lines(before), embedded.as_lines(after)
    if (old or new) and isinstance(before, str | None) and isinstance(after, str | None):
        old, new = old or ([] if before is None else [before]), new or ([] if after is None else [after])
        yield from embedded.changes(old, new)
    elif any(isinstance(each, dict | list) and len(_inline(each)) > _LONGEST_INLINE for each in (before, after)):
        for sign, value in (("-", before), ("+", after)):
            yield from (f"{sign} {line}" for line in dump(value).splitlines() if value is not None)
