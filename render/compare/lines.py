"""The lines that differ between two texts, in time that grows with their length alone."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

_MOST_FOR_DIFFLIB = 300
"""difflib finds the best match, in time that can grow with the square of the length."""


def changed_lines(old: list[str], new: list[str]) -> Iterator[str]:
    """Each led by `-`, `+` or a space, with one equal line on either side of a change, and `...` for a gap."""
    lines = list(_signed(old, new))
    shown = sorted(
        {near for index, line in enumerate(lines) if line[0] != " " for near in (index - 1, index, index + 1)}
    )
    last = None
    for index in (each for each in shown if 0 <= each < len(lines)):
        if last is not None and index > last + 1:
            yield "  ..."
        yield lines[last := index]


def _signed(old: list[str], new: list[str]) -> Iterator[str]:
    old_start = new_start = 0
    anchors = _anchors(old, new) if len(old) + len(new) > _MOST_FOR_DIFFLIB else []
    for old_end, new_end in (*anchors, (len(old), len(new))):
        yield from _between(old[old_start:old_end], new[new_start:new_end])
        yield from (f"  {line}" for line in old[old_end : old_end + 1])
        old_start, new_start = old_end + 1, new_end + 1


def _between(old: list[str], new: list[str]) -> Iterator[str]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes() if old or new else ():
        if tag == "equal":
            yield from (f"  {line}" for line in old[start:end])
        else:
            yield from (f"- {line}" for line in old[start:end])
            yield from (f"+ {line}" for line in new[new_start:new_end])


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that each text has just once: the start of a patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new)}
    pairs = [(index, places[line]) for index, line in enumerate(old) if in_old[line] == in_new[line] == 1]
    tops: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        before[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    run = tops[-1:]
    while run and (earlier := before[run[-1]]):
        run.append(earlier)
    return run[::-1]
