"""helm's errors without the user's values, any of which may be a secret."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from render.fields import everything
from render.yamlio.scalars import as_text

_SHORTEST_SECRET = 4
_PLACE_IN_CHART = r"((?:[\w.-]+/)+[\w.-]+\.(?:ya?ml|tpl|txt|json)\b(?::\d+)*|(?:Chart|values)\.yaml)"


def censored(complaint: str, values: list[Any]) -> str:
    texts = {as_text(holder[key]) for holder, key in everything(values) if isinstance(holder[key], str | int | float)}
    texts -= {"true", "false"}
    forms = {form for text in texts for form in _forms_of(text) if len(form) >= _SHORTEST_SECRET}
    if not forms:
        return complaint
    any_value = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    pattern = rf"(?<![^\W_])(?:{any_value})(?![^\W_])"
    # The places in the chart stay, whatever they have in common with a value.
    return re.sub(
        rf"{_PLACE_IN_CHART}|{pattern}",
        lambda found: found[1] if found[1] and found[1] not in texts else "<hidden>",
        complaint,
    )


def _forms_of(text: str) -> Iterator[str]:
    """How a value may show in a message, once a chart has quoted, encoded, decoded or parsed it."""
    yield from (text, text.upper(), text.lower(), json.dumps(text)[1:-1])
    yield base64.b64encode(text.encode(errors="replace")).decode()
    with suppress(ValueError):
        yield base64.b64decode(text, validate=True).decode()
    for line in text.splitlines():
        yield from (line.strip(), line.strip(" *&!|>%@`'\"{}[]"))
    if "{{" in text:  # `tpl` names the word that it trips over.
        yield from re.findall(r"(?<![\w.])\w+", text)
