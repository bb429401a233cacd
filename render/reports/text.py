"""Text from manifests, made safe for a terminal, Markdown and JSON."""

import json
import re
from typing import Any

import msgspec


def as_json(data: Any) -> str:
    try:
        return msgspec.json.format(msgspec.json.encode(data), indent=2).decode() + "\n"
    except UnicodeEncodeError:  # A file's name or an argument may hold bytes that are not text.
        return json.dumps(msgspec.to_builtins(data), indent=2) + "\n"


def printable(text: str) -> str:
    """Text from a manifest, unable to steer a terminal. Line breaks and tabs stay."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def markdown_text(text: str) -> str:
    """Text that stays text in a table cell or a list item."""
    escaped = re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", one_line(text))
    return re.sub(r"[&<>@]|:(?=//)", lambda found: f"&#{ord(found[0])};", escaped)


def markdown_block(lines: list[str], language: str) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}\n"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
