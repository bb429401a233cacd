"""`${VAR:=default}` placeholders, as clusterctl reads them."""

from __future__ import annotations

import re
from typing import Any

from render.kube.document import Document
from render.yamlio.scalars import Styled, resolve

PLACEHOLDER = re.compile(r"\$\$|\$\{\s*(\w+)\s*(?:(?::?=|:-)((?:\$\{[^{}]*\}|[^}\n])*)|([^}\n]*))\}")


def assume_defaults(value: Any) -> Any:
    """A scalar with each placeholder replaced by its default. Those with none stay: see `is_unknown`."""
    if not isinstance(value, str) or "${" not in value:
        return value
    text = PLACEHOLDER.sub(lambda found: assume_defaults(found[2]) if found[2] else found[0], value)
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
