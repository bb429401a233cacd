"""Lining two sequences up, in time that grows about as their length does."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

_MOST_FOR_DIFFLIB = 300
"""difflib finds the best match, in time that can grow with the square of the length."""

Pair = tuple[int | None, int | None]
"""An index in the old sequence and one in the new. None on the side that lacks the item."""


def paired(old: Sequence[str], new: Sequence[str]) -> Iterator[Pair]:
    """Which item became which, in order. Between the equal ones, the rest pair up by position."""
    for gone, added in _stretches(old, new):
        yield from zip_longest(gone, added)


def signed(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each item, after `-` if it is gone, `+` if it is new, and a space if it stays."""
    for gone, added in _stretches(old, new):
        if len(gone) == len(added) == 1 and old[gone[0]] == new[added[0]]:
            yield " ", old[gone[0]]
        else:
            yield from (("-", old[index]) for index in gone)
            yield from (("+", new[index]) for index in added)


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """In turns, what differs and one item that is equal."""
    old_start = new_start = 0
    for old_index, new_index in _equal_items(old, new):
        yield range(old_start, old_index), range(new_start, new_index)
        old_start, new_start = old_index + 1, new_index + 1
        yield range(old_index, old_start), range(new_index, new_start)
    yield range(old_start, len(old)), range(new_start, len(new))


def _equal_items(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    start, old_end, new_end = 0, len(old), len(new)
    while start < min(old_end, new_end) and old[start] == new[start]:
        start += 1
    while start < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    middle = _in_the_middle(old[start:old_end], new[start:new_end])
    return [
        *((index, index) for index in range(start)),
        *((start + before, start + after) for before, after in middle),
        *zip(range(old_end, len(old)), range(new_end, len(new)), strict=True),
    ]


def _in_the_middle(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    if not old or not new:
        return []
    if len(old) + len(new) <= _MOST_FOR_DIFFLIB:
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(before + step, after + step) for before, after, size in blocks for step in range(size)]

    # As in a patience diff: items that each side has once are matched first, and then the gaps between them.
    in_old, in_new = _places(old), _places(new)
    anchors = _longest_rising(
        [(found[0], in_new[item][0]) for item, found in in_old.items() if len(found) == len(in_new[item]) == 1]
    )
    if not anchors:  # Then an item's first copy goes with its first, and so on.
        copies = (pair for item, found in in_old.items() for pair in zip(found, in_new[item], strict=False))
        return _longest_rising(sorted(copies))
    pairs: list[tuple[int, int]] = []
    old_start = new_start = 0
    for old_end, new_end in (*anchors, (len(old), len(new))):
        gap = _equal_items(old[old_start:old_end], new[new_start:new_end])
        pairs += [*((old_start + before, new_start + after) for before, after in gap), (old_end, new_end)]
        old_start, new_start = old_end + 1, new_end + 1
    return pairs[:-1]


def _places(items: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for index, item in enumerate(items):
        places[item].append(index)
    return places


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Of pairs that rise in their first number, the most that also rise in their second."""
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
