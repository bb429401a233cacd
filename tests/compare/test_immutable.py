"""tests/test_against_a_dry_run.py holds the same updates to a real server."""

import msgspec
import pytest

import render
from render.compare import immutable
from tests.compare.updates import ALLOWED, REFUSED, objects


def is_marked(update):
    return any(each.immutable for each in render.diff(*objects(*update)))


@pytest.mark.parametrize("update", REFUSED + ALLOWED, ids=str)
def test_an_update_is_marked_only_if_the_server_refuses_it(update):
    assert is_marked(update) == (update in REFUSED)


@pytest.mark.parametrize("row", immutable._FIXED[:-1], ids=lambda row: f"{row.kinds} {row.fields}")
def test_each_field_of_each_row_is_needed_for_some_update(row, monkeypatch):
    """The last row, for CRDs, is in test_upgrades.py."""
    others = [each for each in immutable._FIXED if each is not row]
    for field in row.fields.split():
        rest = msgspec.structs.replace(row, fields=" ".join(each for each in row.fields.split() if each != field))
        monkeypatch.setattr(immutable, "_FIXED", [*others, rest])
        assert not all(is_marked(update) for update in REFUSED if update[0] in row.kinds.split()), field
