"""The API server's rules for names, and making names that keep them."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from zlib import crc32

from msgspec import Struct


class NameRule(Struct, frozen=True):
    pattern: str
    longest: int
    wording: str


_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"

LABEL = NameRule(_LABEL, 63, "at most 63 lower-case letters, digits and inner hyphens")
SUBDOMAIN = NameRule(_SUBDOMAIN, 253, "at most 253 lower-case letters, digits, inner hyphens and dots")
JOB = NameRule(_SUBDOMAIN, 63, "at most 63 lower-case letters, digits, inner hyphens and dots")
CRON_JOB = NameRule(_SUBDOMAIN, 52, "at most 52 lower-case letters, digits, inner hyphens and dots")
PATH_SEGMENT = NameRule(r"(?!\.\.?$)[^/%]+", 1024, "a name without / or %")
PORT = NameRule(
    rf"(?=.*[a-z])(?!.*--){_LABEL}", 15, "at most 15 lower-case letters, digits and inner hyphens, with a letter"
)
KEY = NameRule(
    rf"(?:{_SUBDOMAIN}/)?{_WORD}", 317, "an optional DNS prefix and /, then at most 63 letters, digits and inner -_."
)
DATA_KEY = NameRule(r"(?!\.\.|\.$)[-\w.]+", 253, "at most 253 letters, digits and -_.")
LABEL_VALUE = NameRule(_WORD, 63, "at most 63 letters, digits and inner -_.")


@lru_cache(maxsize=1 << 14)
def is_valid(name: str, rule: NameRule) -> bool:
    return len(name) <= rule.longest and re.fullmatch(rule.pattern, name, re.ASCII) is not None


def digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def fit(base: str, suffix: str, longest: int = 63) -> str:
    """`base-suffix`. One that is too long loses the end of its base, and gains a hash of the whole."""
    name = f"{base}-{suffix}"
    if len(name) <= longest:
        return name
    return f"{base[: longest - len(suffix) - 10].rstrip('-.')}-{digest(name)}-{suffix}"


def free(base: str, suffix: str, taken: Callable[[str], object]) -> str:
    """`fit`, numbered if need be to keep clear of the names that are taken."""
    candidates = (fit(base, suffix if number == 1 else f"{suffix}-{number}") for number in count(1))
    return next(name for name in candidates if not taken(name))


def slug(text: str) -> str:
    """Any text as part of a DNS label."""
    return re.sub(r"[^a-z0-9-]+", "-", text.lower()).strip("-")
