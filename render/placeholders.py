"""`${VAR:=default}` placeholders, as clusterctl reads them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from render.document import Document
from render.errors import Position, RenderError
from render.fields import Map
from render.yamlio.scalars import Styled, as_text, resolve

if TYPE_CHECKING:
    from render.templating.pieces import Output, Piece

_PLACEHOLDER = re.compile(r"\$\$|\$\{\s*(\w+)\s*(?:(?::?=|:-)((?:\$\{[^{}]*\}|[^}\n])*)|([^}\n]*))\}")
_HARMLESS = re.compile(r"(?:[\w./+=-]|:(?!$))*")


def assume_defaults(value: Any) -> Any:
    """A scalar with each placeholder replaced by its default. Those with none stay: see `is_unknown`."""
    if not isinstance(value, str) or "${" not in value:
        return value
    text = _PLACEHOLDER.sub(lambda found: assume_defaults(found[2]) if found[2] else found[0], value)
    if not isinstance(value, Styled):
        return text
    if "${" not in text:
        return text if value.quote else resolve(text)
    still_unknown = Styled(text)
    still_unknown.quote = value.quote
    return still_unknown


def with_defaults(documents: list[Document]) -> list[Document]:
    """The objects as they will be if no variable is set. Only those with placeholders are copied."""

    def filled(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: filled(value) for key, value in node.items()}
        return [filled(item) for item in node] if isinstance(node, list) else assume_defaults(node)

    sources = {
        source
        for source in {each.source for each in documents if not each.deferred}
        if "${" in source.text or not source.text
    }
    return [
        Document(filled(each.data), each.source, each.path) if each.source in sources else each for each in documents
    ]


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and "${" in value


def substitute(text: str, file: str, variables: Map) -> Output:
    """Fill in a file's placeholders before it is parsed, so that the quotes around each decide its type.

    A value that YAML could take for syntax goes in as a template's value does, and stays text.
    """
    from render.templating.pieces import Output

    pieces: list[Piece] = []
    has_default: dict[str, bool] = {}
    missing: dict[str, int] = {}

    def expand(text: str, line: int) -> None:
        end = 0
        for found in _PLACEHOLDER.finditer(text):
            pieces.append((True, text[end : found.start()], file, line))
            line += text.count("\n", end, found.start())
            end, (name, default, function) = found.end(), found.groups()
            if name is None:
                pieces.append((True, "$", file, line))
                continue
            if function:
                fix = "use ${VAR} or ${VAR:=default}"
                raise RenderError(f"${{{name}{function}}} is not supported", fix, Position(file, line))
            value = variables.get(name)
            # clusterctl asks only a variable's first occurrence whether it has a default.
            if not has_default.setdefault(name, bool(default)) and value is None:
                missing.setdefault(name, line)
            if value is None or value == "":
                expand(default or "", line)
            elif _HARMLESS.fullmatch(as_text(value)):
                pieces.append((True, as_text(value), file, line))
            else:
                pieces.append((False, value, file, line))
        pieces.append((True, text[end:], file, line))

    expand(text, 1)
    if missing:
        fix = f"set each in `values.variables`, as in --set variables.{min(missing)}=..."
        raise RenderError(f"no value for {', '.join(sorted(missing))}", fix, Position(file, min(missing.values())))
    return Output(pieces)
