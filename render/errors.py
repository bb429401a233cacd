"""The one exception that the library raises, and the parts of a good message."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A file and a line in it, counted from 1. Line 0 stands for the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class RenderError(Exception):
    """What was asked cannot be done. Says where, to which object, why, and what to do."""

    def __init__(self, cause: str, fix: str = "", at: Position | None = None, subject: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.at = at
        self.subject = subject

    def located(self, at: Position | None, subject: str = "") -> RenderError:
        """Add the position and the object, unless a deeper caller already knew them."""
        self.at = self.at or at
        self.subject = self.subject or subject
        return self

    def __str__(self) -> str:
        head = ": ".join(str(part) for part in (self.at, self.subject, self.cause) if part)
        return f"{head}\n  fix: {self.fix}" if self.fix else head


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in known}
    found = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[found[0]] if found else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A fix for an unknown name: the likely spelling, or else the choices."""
    choices = sorted(filter(None, known))
    if match := closest(word, choices):
        return f"did you mean {match!r}?"
    if not choices:
        return "there are none to choose from"
    return "use one of: " + ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
