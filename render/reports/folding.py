"""For people, what many objects share is said once. JSON has everything."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from render.findings import Finding

if TYPE_CHECKING:
    from render.compare.differences import Difference

T = TypeVar("T")
_FEWEST = 3
_MOST_NAMED = 2


def _groups(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    """An item whose key is None, or is rare, stands alone. A group has the place of its first item."""
    listed = [(item, key(item)) for item in items]
    alike = defaultdict(list)
    for item, common in listed:
        alike[common].append(item)
    groups, done = [], set()
    for item, common in listed:
        if common is None or len(alike[common]) < _FEWEST:
            groups.append([item])
        elif common not in done:
            done.add(common)
            groups.append(alike[common])
    return groups


def _several(subjects: list[str]) -> str:
    return f"{len(subjects)} objects ({', '.join(subjects[:_MOST_NAMED])} and {len(subjects) - _MOST_NAMED} more)"


def differences(found: list["Difference"]) -> list["Difference"]:
    """The same change to the same field. What the server will refuse is always named."""

    def key(each: "Difference") -> object:
        is_special = not each.path or each.immutable or each.instead
        return None if is_special else (each.path, each.change, repr(each.before), repr(each.after))

    groups = _groups(found, key)
    return [
        replace(each[0], subject=_several([one.subject for one in each])) if each[1:] else each[0] for each in groups
    ]


def review_findings(lines: list[str]) -> list[str]:
    """Each line is `+ new warning CHECK: SUBJECT`, or the like."""
    groups = _groups(lines, lambda line: line.partition(": ")[0] if " warning " in line else None)
    return [
        f"{each[0].partition(': ')[0]}: {_several([line.partition(': ')[2] for line in each])}" if each[1:] else each[0]
        for each in groups
    ]


def warnings(findings: list[Finding]) -> list[str]:
    """Those of one check and one fix. The first stands for the rest, which are named."""
    lines = []
    for first, *others in _groups(
        findings, lambda each: (each.check, each.fix) if each.severity == "warning" else None
    ):
        named = ", ".join(dict.fromkeys(each.subject + f":{each.port}" * bool(each.port) for each in others))
        lines.append(f"{first}\n  and {len(others)} more like it: {named}" if others else str(first))
    return lines
