"""Writing block YAML that Kubernetes, YAML 1.1 and YAML 1.2 all read the same way."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from render.yamlio.scalars import WORDS, Styled

_RESERVED = {word.lower() for word in WORDS} | {"=", "<<"}
_NOT_PLAIN = re.compile(
    r"""^[ ?:,\[\]{}\#&*!|>'"%@`] | ^-(\ |$|--) | ^\.\.\. | :\  | \ \# | [: ]$   # syntax
      | ^[-+]?[0-9._][-+0-9a-fA-FoOxX_.:]*$ | ^[0-9]{4}-[0-9]+-[0-9]             # numbers, times, dates""",
    re.VERBOSE,
)
_LONGEST_KEY = 1000  # YAML wants `? ` before a key of over 1,024 characters.


def dump(data: Any) -> str:
    if not data or not isinstance(data, dict | list):
        return _in_block(data, "") + "\n"
    parts: list[str] = []
    (_mapping if isinstance(data, dict) else _sequence)(data, "", "", parts.append)
    return "".join(parts)


def inline(value: Any, quote: str = "") -> str:
    """A value on one line, fit to stand between brackets. A string gets the `quote`, if it can."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return _in_block(value, "")
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    # Some YAML 1.1 readers take any `:` or `?` between brackets for syntax.
    is_plain = quote != '"' and _can_be_plain(value) and not re.search(r"[][{},:?]", value)
    return str(value) if is_plain else _quoted(value)


def _mapping(node: Any, lead: str, indent: str, write: Callable[[str], None]) -> None:
    """`lead` starts the first line, where a list's dash may stand; `indent` starts the others."""
    for key, value in node.items():
        name = _string(key)
        if len(name) > _LONGEST_KEY:
            name = f"? {name}\n{indent}"
        kind = type(value)
        if kind is str and "\n" not in value:
            write(f"{lead}{name}: {_string(value)}\n")
        elif kind is dict and value:
            write(f"{lead}{name}:\n")
            deeper = indent + "  "
            _mapping(value, deeper, deeper, write)
        elif kind is list and value:
            write(f"{lead}{name}:\n")
            _sequence(value, indent, indent, write)
        else:
            write(f"{lead}{name}: {_in_block(value, indent)}\n")
        lead = indent


def _sequence(node: Any, lead: str, indent: str, write: Callable[[str], None]) -> None:
    for item in node:
        kind = type(item)
        if kind is dict and item:
            _mapping(item, lead + "- ", indent + "  ", write)
        elif kind is list and item:
            _sequence(item, lead + "- ", indent + "  ", write)
        else:
            write(f"{lead}- {_in_block(item, indent)}\n")
        lead = indent


def _in_block(value: Any, indent: str) -> str:
    if isinstance(value, str):
        if "\n" in value and value.strip() and value.replace("\n", "").replace("\t", "").isprintable():
            return _block(value, indent + "  ")
        return _styled(value) if isinstance(value, Styled) else _string(value)
    if isinstance(value, float):
        text = float.__repr__(value).replace("inf", ".inf").replace("nan", ".nan")
        return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 needs the point.
    return str(value) if type(value) is int else json.dumps(value)


@lru_cache(maxsize=1 << 14)
def _string(text: str) -> str:
    return text if "${" not in text and _can_be_plain(text) else _quoted(text)


def _styled(text: Styled) -> str:
    if not text.quote and _can_be_plain(text):
        return text
    if text.quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return _quoted(text)


def _can_be_plain(text: str) -> bool:
    return text.isprintable() and text.lower() not in _RESERVED and not _NOT_PLAIN.search(text)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(char if char.isprintable() else _escape(ord(char)) for char in quoted)


def _escape(code: int) -> str:
    if 0xD800 <= code <= 0xDFFF:
        code = 0xFFFD  # Half a surrogate pair, which Go's JSON reader replaces too.
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _block(text: str, indent: str) -> str:
    width = "2" if text[0] in " \t\n" else ""
    chomp = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = text.removesuffix("\n").split("\n")
    return f"|{width}{chomp}\n" + "\n".join(line and indent + line for line in lines)
