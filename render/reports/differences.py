"""Differences as text, Markdown and JSON. For people, a change that several targets share is shown once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from render.compare.differences import Difference
from render.compare.review import Review
from render.reports import folding
from render.reports.text import as_json, count, markdown_block, markdown_text, one_line, printable

LONGEST_MARKDOWN = 60_000
"""In bytes. A GitHub comment holds 65,536 characters, and a bot may want to add some."""

_SIGNS = {"added": "+", "removed": "-", "changed": "!"}
_HEADLINES = {
    "refused": "The server will refuse these, and they may hold data",
    "recreate": "Must be recreated",
    "machines": "Machines",
    "permissions": "Permissions gained",
    "images": "Images",
    "ports": "Host ports",
    "metrics": "Metrics",
    "findings": "Findings",
}
_MOST_NAMED = 30


def _shared(reviews: list[Review]) -> list[tuple[list[str], Review]]:
    """Each set of targets, with the changes that just those have. The widest comes first."""
    targets: dict[tuple[str, str, int], list[str]] = defaultdict(list)
    changes: dict[tuple[str, str, int], Any] = {}
    for review in reviews:
        for field in (*_HEADLINES, "differences"):
            seen: dict[str, int] = defaultdict(int)
            for change in getattr(review, field):
                seen[text := str(change)] += 1
                targets[field, text, seen[text]].append(review.target)
                changes[field, text, seen[text]] = change
    groups: dict[tuple[str, ...], Review] = defaultdict(lambda: Review(""))
    for key, names in targets.items():
        field, _, _ = key
        getattr(groups[tuple(names)], field).append(changes[key])
    for review in groups.values():
        review.differences = folding.differences(review.differences)
        review.findings = folding.review_findings(review.findings)
    return sorted(
        ((list(filter(None, names)), review) for names, review in groups.items()), key=lambda each: -len(each[0])
    )


def _headlines(review: Review) -> Iterator[tuple[str, list[str]]]:
    return ((title, lines) for field, title in _HEADLINES.items() if (lines := getattr(review, field)))


def text(reviews: list[Review]) -> str:
    lines: list[str] = []
    for targets, review in _shared(reviews):
        if targets:
            lines.append(f"== {', '.join(targets)}")
        for title, items in _headlines(review):
            lines += [f"{title}:", *(f"  {one_line(item)}" for item in items), ""]
        lines += map(str, review.differences)
    return "".join(printable(line) + "\n" for line in lines)


def markdown(reviews: list[Review]) -> str:
    """What does not fit is left out: the changes of single objects first, and the largest of those first."""
    groups = [(_heading(targets), _sections(review), _objects(review)) for targets, review in _shared(reviews)]
    parts = [(1, part) for _, sections, _ in groups for part in sections.values()]
    parts += [(2, part) for _, _, objects in groups for part in objects.values()]
    room = LONGEST_MARKDOWN - 3000
    written: list[str] = []
    longest = _longest_that_fit(parts, room - sum(_size(heading) for heading, _, _ in groups))
    left_out: list[str] = []
    for heading, sections, objects in groups:
        kept = []
        for rank, named in ((1, sections), (2, objects)):
            for name, part in named.items():
                if (rank, _size(part)) <= longest and (room := room - _size(part)) >= _size(heading):
                    kept.append(part)
                else:
                    left_out.append(name)
        if kept:
            written += filter(None, (heading, *kept))
            room -= _size(heading)
    if left_out:
        names = _some(list(dict.fromkeys(left_out)), 10)
        written.append(
            f"_Left out to fit a comment: {count(len(left_out), 'part')} ({names}). `--format text` shows all._\n"
        )
    return "\n".join(written) or "No differences.\n"


def _size(part: str) -> int:
    return len(part.encode(errors="replace")) + 1


def _longest_that_fit(parts: list[tuple[int, str]], room: int) -> tuple[int, int]:
    """The rank and size of the last part that fits, when they are taken by rank, and the smallest first."""
    longest = (0, 0)
    for rank, size in sorted((rank, _size(part)) for rank, part in parts):
        if (room := room - size) < 0 and longest > (0, 0):
            break
        longest = (rank, size)
    return longest


def _some(names: list[str], most: int) -> str:
    shown = ", ".join(markdown_text(name[:100]) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def _heading(targets: list[str]) -> str:
    return f"## {_some(targets, _MOST_NAMED)}\n" if targets else ""


def _sections(review: Review) -> dict[str, str]:
    sections = {}
    for title, items in _headlines(review):
        lines = [one_line(item)[:500] for item in items[:_MOST_NAMED]]
        more = f"\nLeft out: {len(items) - _MOST_NAMED} more.\n" if items[_MOST_NAMED:] else ""
        sections[title] = f"**{title}**\n\n{markdown_block(lines, 'diff')}{more}"
    return sections


def _objects(review: Review) -> dict[str, str]:
    by_object: dict[str, list[Difference]] = defaultdict(list)
    for difference in review.differences:
        by_object[difference.subject].append(difference)
    return {
        subject: f"**{markdown_text(subject)}**\n\n"
        + markdown_block(
            [line for each in found for line in (f"{_SIGNS[each.change]} {each.summary}", *each.lines)], "diff"
        )
        for subject, found in by_object.items()
    }


def json(reviews: list[Review]) -> str:
    if len(reviews) == 1 and not reviews[0].target:
        return as_json(
            {key: getattr(reviews[0], key) for key in ("refused", "recreate", "machines", "permissions", "differences")}
        )
    return as_json({"targets": reviews})


FORMATS: dict[str, Callable[[list[Review]], str]] = {"text": text, "markdown": markdown, "json": json}
