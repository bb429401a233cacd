"""What an unquoted scalar means to Kubernetes, whose reader is go-yaml v2."""

import json
import math
import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from render.errors import RenderError
from render.fields import describe
from render.limits import MAX_DEPTH


class Styled(str):
    """A string with a `${VAR}` in it. Its quoting decides its type once that is filled in, so it is kept."""

    quote = ""


class Spelled:
    """A number in a settings file that remembers how it was typed, so `007` or `1.30` in a tag stays as it is."""

    spelling = ""

    def __str__(self) -> str:
        return self.spelling


class SpelledInt(Spelled, int):
    pass


class SpelledFloat(Spelled, float):
    pass


def _words(meaning: Any, *words: str) -> dict[str, Any]:
    return {spelling: meaning for word in words for spelling in (word, word.title(), word.upper())}


WORDS: dict[str, Any] = {
    **_words(True, "y", "yes", "on", "true"),
    **_words(False, "n", "no", "off", "false"),
    **_words(None, "", "~", "null"),
    **_words(math.inf, ".inf", "+.inf"),
    **_words(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_MOST_BITS = 1024  # Go reads a long number as a float, and no float is larger.
NUMBER_STARTS = frozenset("0123456789+-.")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_DOTTED = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")


def resolve(text: str) -> Any:
    """The value of a plain scalar. Dates, `12:30` and `=` are strings; `y`, `1e3` and `0o14` are not."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in NUMBER_STARTS or (text[0] == "." and not _DOTTED.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    if digits.startswith(("0b-", "0b+")):  # go-yaml takes a sign here too.
        digits = f"{digits[2]}0b{digits[3:]}"
    if integer := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= whole < 2 ** (63 if text[0] == "+" else 64):
            return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # The API server gets JSON, where 1e3 has become 1000 and is as good as an integer.
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return text


def spelled(text: str) -> Any:
    """`resolve`, for settings: a number that would print differently keeps its spelling."""
    value = resolve(text)
    if type(value) not in (int, float) or str(value) == text:
        return value
    number = SpelledInt(value) if isinstance(value, int) else SpelledFloat(value)
    number.spelling = text
    return number


def as_text(value: Any) -> str:
    """A value as it reads inside a longer string."""
    if isinstance(value, str):
        return value
    if isinstance(value, Spelled):
        return value.spelling
    return json.dumps(plain(value), ensure_ascii=False)


def plain(value: Any, depth: int = 0) -> Any:
    """A deep copy made only of the types that JSON has."""
    kind = type(value)
    if kind is str or kind is bool or kind is float or value is None:
        return value
    if kind is int:
        if value.bit_length() > _MOST_BITS:
            raise RenderError("a number is too large for Kubernetes to read", "write it as a string")
        return value
    if depth > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, dict | Mapping):
        return {str(as_text(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, PathLike):
        return fspath(value)
    for scalar in (str, int, float):
        if isinstance(value, scalar):
            return str.__str__(value) if isinstance(value, str) else scalar(value)
    raise RenderError(f"{describe(value)} is not data", "use strings, numbers, booleans, lists and maps")


def too_deep() -> RenderError:
    return RenderError(f"is nested deeper than the limit of {MAX_DEPTH} levels", "flatten it")
