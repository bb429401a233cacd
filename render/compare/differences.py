"""The one comparison behind `diff`, `test` and the pytest fixture: by object identity and parsed value."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any, Literal

from msgspec import Struct

from render.compare.masks import Mask, masked, secret_fields
from render.fields import Map, canonical, same
from render.kube import ignition
from render.kube.document import Document, Identity
from render.kube.workloads import templates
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

    @property
    def subject(self) -> str:
        return str(Identity("", self.kind, self.namespace, self.name, ""))

    @property
    def summary(self) -> str:
        if not self.path or self.lines:
            return f"{self.path}: {self.change}".removeprefix(": ")
        if self.change == "changed":
            return f"{self.path}: {_inline(self.before)} -> {_inline(self.after)}"
        return f"{self.path}: {self.change} {_inline(self.after if self.change == 'added' else self.before)}"

    def __str__(self) -> str:
        return "\n    ".join((f"{self.subject}: {self.summary}", *self.lines))


class _Secret(str):
    """Compares as the value, and is never shown."""


def compare(before: list[Document], after: list[Document], masks: list[Mask] | None = None) -> list[Difference]:
    sides: dict[Identity, tuple[list[Document], list[Document]]] = {}
    for side, documents in ((1, after), (0, before)):
        for document in documents:
            sides.setdefault(document.identity, ([], []))[side].append(document)
    differences: list[Difference] = []
    for identity, (olds, news) in sides.items():
        for old, new in zip_longest(*_without_equals(olds, news, masks or [])):
            if old is None or new is None:
                differences.append(Difference(*identity[1:4], "added" if old is None else "removed"))
            else:
                differences += _explain(identity, old, new)
    return differences


def _without_equals(
    olds: list[Document], news: list[Document], masks: list[Mask]
) -> tuple[list[Document], list[Document]]:
    """Objects with `generateName` share an identity; equal ones pair off first."""
    if len(olds) == len(news) == 1 and _same_text(olds[0], news[0]):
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
    unmatched = [old for old in olds if not ((twins := waiting[canonical(old.data)]) and twins.pop())]
    return unmatched, [new for twins in waiting.values() for new in twins]


def _same_text(old: Document, new: Document) -> bool:
    return old.verbatim and new.verbatim and not old.changed and not new.changed and old.source.text == new.source.text


def _explain(identity: Identity, old: Document, new: Document) -> Iterator[Difference]:
    from deepdiff import DeepDiff

    from render.compare.align import ORDER, align

    aligned = align(_comparable(old), _comparable(new))
    report = DeepDiff(
        *aligned, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False, ignore_type_subclasses=True
    )
    levels = [(level.path(output_format="list"), kind, level) for kind, found in report.items() for level in found]
    has_pods = any(templates(new))
    for steps, kind, level in sorted(
        levels, key=lambda each: [re.sub(r"\d+", lambda n: n[0].zfill(9), step) for step in each[0]]
    ):
        change = _CHANGES.get(kind, "changed")
        path = _POD_SPEC.sub("", "".join(steps)) if has_pods else "".join(steps)
        path = path.replace(ORDER, f" {ORDER}").replace("\0", "").removeprefix(".")
        before, after = (
            None if change == gone else _shown(value) for gone, value in (("added", level.t1), ("removed", level.t2))
        )
        yield Difference(*identity[1:4], change, path, before, after, tuple(_lines(before, after)))


def _comparable(document: Document) -> Map:
    copy = Document(plain(document.data), document.source)
    for holder, key in list(secret_fields(copy)):
        holder[key] = _Secret(json.dumps(holder[key]))
    return copy.data


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return HIDDEN if isinstance(value, _Secret) else value


def _inline(value: Any) -> str:
    """A string is quoted when it could be taken for something else, so `1` and `"1"` read differently."""
    bare = isinstance(value, str) and (value == HIDDEN or dump(value) == value + "\n")
    return value if bare else json.dumps(value, ensure_ascii=False)


def _lines(before: Any, after: Any) -> Iterator[str]:
    from difflib import unified_diff

    old, new = _as_lines(before), _as_lines(after)
    if (old or new) and isinstance(before, str | None) and isinstance(after, str | None):
        old, new = old or ([] if before is None else [before]), new or ([] if after is None else [after])
        lines = list(unified_diff(old, new, n=1, lineterm=""))[3:]
        yield from ("  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines)
        if not lines:
            yield "  (the same content, spaced or encoded differently)"
    elif any(isinstance(each, dict | list) and len(_inline(each)) > _LONGEST_INLINE for each in (before, after)):
        for sign, value in (("-", before), ("+", after)):
            yield from (f"{sign} {line}" for line in dump(value).splitlines() if value is not None)


def _as_lines(value: Any) -> list[str]:
    """The lines of a string that holds a document: multi-line text, JSON, or a data URL."""
    if not isinstance(value, str):
        return []
    decoded = ignition.decode(value)
    text = value if decoded is None else decoded
    if text.lstrip().startswith(("{", "[")) and "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), indent=2, ensure_ascii=False).splitlines()
    return text.removesuffix("\n").split("\n") if "\n" in text or decoded is not None else []
