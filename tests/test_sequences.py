import random

from hypothesis import given
from hypothesis import strategies as st

from render.sequences import paired, signed


@given(st.integers(0, 700), st.sampled_from([2, 20, 5000]), st.integers())
def test_both_sides_come_back_whole_and_in_order(length, variety, seed):
    rng = random.Random(seed)
    old = [str(rng.randrange(variety)) for _ in range(length)]
    new = [item + "x" if rng.random() < 0.2 else item for item in old[3:] + old[:2] if rng.random() < 0.9]
    lines = list(signed(old, new))
    assert [item for sign, item in lines if sign != "+"] == old
    assert [item for sign, item in lines if sign != "-"] == new
    pairs = list(paired(old, new))
    assert [before for before, _ in pairs if before is not None] == list(range(len(old)))
    assert [after for _, after in pairs if after is not None] == list(range(len(new)))


def test_removing_every_third_item_of_a_long_list_is_only_removals():
    old = list(map(str, range(3000)))
    signs = [sign for sign, _ in signed(old, [item for item in old if int(item) % 3])]
    assert signs == ["-", " ", " "] * 1000
