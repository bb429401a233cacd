"""Building Python data from libyaml's events."""

import binascii
import marshal
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    MarkedYAMLError,
    ScalarEvent,
    SequenceEndEvent,
    StreamEndEvent,
    YAMLError,
)
from yaml._yaml import CParser

from render.errors import RenderError
from render.fields import Map, clone, describe
from render.limits import MAX_ALIAS_NODES, MAX_DEPTH, weigh
from render.yamlio.scalars import NUMBER_STARTS, WORDS, Styled, as_text, resolve, spelled, too_deep
from render.yamlio.source import SLOT, Source

_TAG = "tag:yaml.org,2002:"
_TAG_TYPES: dict[str, Any] = {"int": int, "float": int | float, "bool": bool, "null": type(None)}

_LONGEST_KEPT = 8192


class Reader:
    """Reads the documents of one file, which share one allowance for aliases.

    With `settings`, keys stay as they are typed and numbers keep their spelling.
    """

    def __init__(self, settings: bool = False) -> None:
        self._settings = settings
        self._resolve = spelled if settings else resolve
        self._allowance = MAX_ALIAS_NODES

    def read(self, source: Source) -> Any:
        self._source = source
        self._slots = source.slots
        self._anchors: Map = {}
        try:
            self._next: Callable[[], Any] = _events_of(source)
            self._next()
            if isinstance(self._next(), StreamEndEvent):
                return None
            data = self._node(self._next(), 0)
            self._next(), self._next()  # Anything but the end is a syntax error.
            return data
        except (YAMLError, UnicodeEncodeError) as error:
            raise _syntax_error(error, source) from None

    def read_once(self, seen: dict[str, bytes], source: Source) -> Any:
        """`read`, for text that other targets are likely to have too. `seen` holds the data of each text so far."""
        if source.text in seen:
            return marshal.loads(seen[source.text])
        data = self.read(source)
        if not (source.slots or source.repeats_keys or self._anchors or "${" in source.text):
            seen[source.text] = marshal.dumps(data)
        return data

    def _node(self, event: Any, depth: int) -> Any:
        kind = type(event)
        value: Any
        if kind is ScalarEvent:
            value = event.value
            if event.tag or "${" in value or SLOT in value:
                value = self._special(event)
            elif not event.style and (value in WORDS or value[0] in NUMBER_STARTS):
                value = self._resolve(value)
        elif kind is AliasEvent:
            return self._alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise too_deep().located(self._source.at_line(event.start_mark.line))
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._node(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> Map:
        result: Map = {}
        next_event, node = self._next, self._node
        while type(event := next_event()) is not MappingEndEvent:
            key = node(event, depth)
            if type(key) is not str:
                key = self._key(key, event)
            elif key == "<<" and _is_plain(event, "<<"):
                self._merge(result, node(next_event(), depth), event)
                continue
            if key in result:
                self._source.repeats_keys = True
            result[key] = node(next_event(), depth)
        return result

    def _key(self, key: Any, event: Any) -> str:
        if isinstance(key, dict | list) or (key is None and not self._settings):
            fix = "quote it; if this is a template, give the file a name that ends in .j2"
            raise self._error(f"a key is {describe(key)}", fix, event)
        if self._settings and isinstance(event, ScalarEvent):
            return event.value
        return as_text(key)

    def _merge(self, result: Map, merged: Any, event: Any) -> None:
        """As in kubectl, `<<` overrides the keys above it and yields to those below."""
        others = merged if isinstance(merged, list) else [merged]
        for other in reversed(others):
            if not isinstance(other, dict):
                raise self._error(f"`<<` is given {describe(other)}", "merge a map or a list of maps", event)
            result.update(other)

    def _special(self, event: Any) -> Any:
        text, tag = event.value, (event.tag or "").removeprefix(_TAG)
        if self._slots and SLOT in text:
            return self._slots.fill(text, event.style or ('"' if tag == "str" else ""))
        if tag == "binary":
            try:
                return binascii.a2b_base64(text).decode(errors="replace")
            except ValueError:
                raise self._error("a !!binary value is not base64", "encode it", event) from None
        if tag in _TAG_TYPES:
            value = resolve(text)
            if not isinstance(value, _TAG_TYPES[tag]):
                raise self._error(f"{describe(value)} is tagged !!{tag}", "drop the tag", event)
            return value
        if "${" not in text or tag or event.style in ("|", ">"):
            return text
        styled = Styled(text)
        styled.quote = event.style
        return styled

    def _alias(self, event: Any, depth: int) -> Any:
        """A copy of the anchored value, so that an edit to one place never shows in another."""
        if event.anchor not in self._anchors:
            fix = "define the anchor earlier in the same document, or quote a value that starts with *"
            raise self._error("an alias has no finished anchor", fix, event)
        nodes, levels = weigh(self._anchors[event.anchor], self._allowance)
        self._allowance -= nodes
        if self._allowance < 0:
            cause = f"aliases expand past the limit of {MAX_ALIAS_NODES:,} nodes"
            raise self._error(cause, "use fewer aliases of aliases", event)
        if depth + levels > MAX_DEPTH:
            raise too_deep().located(self._source.at_line(event.start_mark.line))
        return clone(self._anchors[event.anchor])

    def _error(self, cause: str, fix: str, event: Any) -> RenderError:
        return RenderError(cause, fix, self._source.at_line(event.start_mark.line))


def _events_of(source: Source) -> Callable[[], Any]:
    if source.slots and len(source.text) <= _LONGEST_KEPT:
        return iter(_events_of_template(source.text)).__next__
    return CParser(source.text).get_event


@lru_cache(maxsize=256)
def _events_of_template(text: str) -> list[Any]:
    """A template has the same text for every target, since its values stand apart."""
    return list(iter(CParser(text).get_event, None))


def _is_plain(event: Any, text: str) -> bool:
    return isinstance(event, ScalarEvent) and not event.style and event.value == text


def check_syntax(source: Source) -> None:
    """Parse without building anything, which is ten times as fast as reading."""
    try:
        CParser(source.text).raw_parse()
    except (YAMLError, UnicodeEncodeError) as error:
        raise _syntax_error(error, source) from None


_LIKELY_CAUSES = (
    (r"(?m)^(<{7}|>{7}) ", "resolve the merge conflict"),
    (r"(?m)^ *\t", "indent with spaces, not tabs"),
    (r"\u00a0", "replace the no-break space (U+00A0) with a plain one"),
    (r"(?m)^```", "remove the Markdown fence"),
    (r"(?m)^\s*//", "start comments with #, not //"),
    (r"(?m)^\s*(\{\{|\{%)", "render this template first, or give it a name that ends in .j2"),
)


def _syntax_error(error: Exception, source: Source) -> RenderError:
    """libyaml's complaint, without its excerpt: the line may hold a secret."""
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", source.text)
        at = source.at_line(source.text.count("\n", 0, control.start() if control else 0))
        return RenderError("invalid YAML: a control character", "remove it, or escape it in quotes", at)
    line, context = error.problem_mark.line, ""
    if "nesting depth" in (error.problem or ""):
        return too_deep().located(source.at_line(line))
    if error.context and error.context_mark:
        context = f" {error.context}"
        if "simple key" in error.context or "quoted scalar" in error.context:
            line = error.context_mark.line
        elif error.context_mark.line != line:
            context += f" that starts at line {source.at_line(error.context_mark.line).line}"
    lines = source.text.split("\n")
    nearby = "\n".join(lines[max(line - 2, 0) : line + 1])
    fix = next((fix for pattern, fix in _LIKELY_CAUSES if re.search(pattern, nearby)), None)
    return RenderError(
        f"invalid YAML: {error.problem}{context}",
        fix or "check the indentation, brackets and quotes here",
        source.at_line(max(min(line, len(lines) - 2), 0)),
    )
