"""Keeping the garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = (200_000, 50, 10)


@contextmanager
def seldom_collected() -> Iterator[None]:
    """A run makes many objects and little garbage. At the usual rate, collecting is half of a large one's time."""
    usual = gc.get_threshold()
    gc.set_threshold(*_SELDOM)
    try:
        yield
    finally:
        if usual[0] != _SELDOM[0]:  # Otherwise another call is under way, and will put it back.
            gc.set_threshold(*usual)
