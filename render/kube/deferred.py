"""Reading only the header of a CRD. CRDs are most of a release's bytes, and few steps look inside them.

The rest is only parsed, which proves its syntax. Any sign of something that a full reading could refuse sends the
document the slow way, so the short cut never accepts more.
"""

import re
from contextlib import suppress
from functools import lru_cache

from render.errors import RenderError
from render.kube.document import Document
from render.limits import MAX_DEPTH
from render.yamlio.reader import Reader, check_syntax
from render.yamlio.source import Source
from render.yamlio.split import top_level_field

_MOST_BRACKETS = 5000
# Each starts with a character that is rare in a CRD, which makes the search quick.
_NEEDS_READING = {
    "&": re.compile(r"&(?<=[-:\[,] &)"),  # An anchor.
    "*": re.compile(r"\*(?<=[ \[{,]\*)[\w-]+ *[\n,\]}#:]"),  # An alias.
    "!": re.compile(r"!![a-z]"),  # A tag.
    "<": re.compile(r"<<:"),  # A merge.
    "~": re.compile(r"~:"),  # A null key.
    "{": re.compile(
        r"\{(?<=[-:, \[][ \[]\{) *[{\[]|\{(?<=\n\{)"
    ),  # A map as a key, which is how `{{ .Values.x }}` reads.
}
_NESTED_DASHES = re.compile(r"-(?: -){8}")


def read_header(source: Source) -> Document | None:
    """A CRD with only its `apiVersion`, `kind` and `metadata` read. None if it must be read in full."""
    if "kind: CustomResourceDefinition\n" not in source.text:
        return None
    if (header := _header(source.text)) is None:
        return None
    with suppress(RenderError):  # Leave a header that does not stand alone for the full reading to report.
        document = Document(Reader().read(Source(header, source.file)), source, verbatim=True)
        document.deferred = True
        if document.kind == "CustomResourceDefinition" and document.api_version:
            return document
    return None


@lru_cache(maxsize=256)  # Targets share their CRDs.
def _header(whole: str) -> str | None:
    if _needs_reading("\n" + whole):
        return None
    header = ""
    for key in ("apiVersion", "kind", "metadata"):
        if not (lines := top_level_field(whole, key)):
            return None
        header += whole[lines[0] : lines[1]]
    try:
        check_syntax(Source(whole, ""))
    except RenderError:
        return None
    return header


def _needs_reading(text: str) -> bool:
    if text.count("\nkind:") > 1:
        return True
    may_be_too_deep = text.count("[") + text.count("{") > _MOST_BRACKETS or " " * MAX_DEPTH in text
    if may_be_too_deep or _NESTED_DASHES.search(text):
        return True
    return any(sign in text and pattern.search(text) for sign, pattern in _NEEDS_READING.items())
