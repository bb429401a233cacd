"""`${VAR:=default}` placeholders, as clusterctl reads them."""

import re
from contextlib import suppress
from typing import Any

from render.errors import RenderError
from render.kube.document import Document
from render.yamlio.reader import Reader
from render.yamlio.scalars import Styled, resolve
from render.yamlio.source import Source

PLACEHOLDER = re.compile(r"\$\$|\$\{\s*(\w+)\s*(?:(?::?=|:-)((?:\$\{[^{}]*\}|[^}\n])*)|([^}\n]*))\}")
_OPENING = re.compile(rb"\$\{")


def assume_defaults(value: Any) -> Any:
    """A scalar with each placeholder replaced by its default. Those with none stay: see `is_unknown`."""
    if not isinstance(value, str) or "${" not in value:
        return value
    text = PLACEHOLDER.sub(lambda found: assume_defaults(found[2]) if found[2] else found[0], value)
    if not isinstance(value, Styled):
        return text
    if "${" not in text:
        return text if value.quote else _as_yaml(text)
    still_unknown = Styled(text)
    still_unknown.quote = value.quote
    return still_unknown


def _as_yaml(text: str) -> Any:
    """An unquoted placeholder is filled in before the YAML is read, so its default may be `""` or `[]`."""
    if text.startswith(('"', "'", "[", "{")):
        with suppress(RenderError):
            return Reader().read(Source(text, ""))
    return resolve(text)


def with_defaults(document: Document) -> Document:
    """The object as it will be if no variable is set. It is only copied if it has a placeholder."""
    if document.deferred or not document.mentions(_OPENING):
        return document
    filled = Document(_filled(document.data), document.source, document.path)
    filled.random = document.random
    return filled


def _filled(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _filled(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_filled(item) for item in node]
    return assume_defaults(node)


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and "${" in value
