"""Differences as text, Markdown and JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from render.compare.differences import Difference
from render.compare.review import Review
from render.reports import as_json, markdown_block, markdown_text, one_line, printable

_SIGNS = {"added": "+", "removed": "-", "changed": "!"}


def _headlines(review: Review) -> Iterator[tuple[str, list[str]]]:
    for title, lines in (
        ("Must be recreated", review.recreate),
        ("Permissions gained", review.permissions),
        ("Images", review.images),
        ("Host ports", review.ports),
        ("Metrics", review.metrics),
        ("Findings", review.findings),
    ):
        if lines:
            yield title, lines


def text(reviews: list[Review]) -> str:
    lines: list[str] = []
    for review in reviews:
        sections = list(_headlines(review))
        if review.target and (sections or review.differences):
            lines.append(f"== {review.target}")
        for title, items in sections:
            lines += [f"{title}:", *(f"  {one_line(item)}" for item in items), ""]
        lines += map(str, review.differences)
    return "".join(printable(line) + "\n" for line in lines)


def markdown(reviews: list[Review]) -> str:
    parts = []
    for review in reviews:
        if review.target and (review.differences or review.findings):
            parts.append(f"## {markdown_text(review.target)}\n")
        parts += [
            f"**{title}**\n\n" + markdown_block([*map(one_line, items)], "diff") for title, items in _headlines(review)
        ]
        by_object: dict[str, list[Difference]] = {}
        for difference in review.differences:
            by_object.setdefault(difference.subject, []).append(difference)
        for subject, differences in by_object.items():
            lines = [line for each in differences for line in (f"{_SIGNS[each.change]} {each.summary}", *each.lines)]
            parts.append(f"**{markdown_text(subject)}**\n\n" + markdown_block(lines, "diff"))
    return "\n".join(parts) or "No differences.\n"


def json(reviews: list[Review]) -> str:
    if len(reviews) == 1 and not reviews[0].target:
        return as_json({key: getattr(reviews[0], key) for key in ("recreate", "permissions", "differences")})
    return as_json({"targets": reviews})


FORMATS: dict[str, Callable[[list[Review]], str]] = {"text": text, "markdown": markdown, "json": json}
