"""The values that reach a Secret, and finding them wherever else they stand."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import ceil
from typing import Any
from urllib.parse import quote, quote_plus

from render.fields import Map, everything, mapping, maps, string
from render.kube.document import Document
from render.kube.kinds import CONTAINER_LISTS
from render.kube.workloads import templates
from render.secrets import forms, names
from render.secrets.forms import MASKED
from render.yamlio.scalars import as_text

SHORTEST = 6
_SHORTEST_DECRYPTED = 4
_TELLING_PIECE = 20
_LONGEST_WORD = 12
_COMMON = frozenset(
    "default enabled disabled localhost 127.0.0.1 0.0.0.0 password username secret opaque postgres postgresql mariadb"
    " mongodb elastic rabbitmq grafana prometheus kubernetes cluster cluster.local system production staging"
    " standard require disable prefer verify-full public private master replica primary readonly monitoring metrics"
    " administrator".split()
)


class Decrypted(list[str]):
    """Among the values, those that the user keeps encrypted. They are secrets wherever they go."""


def decrypted(documents: list[Document], values: Any, is_strict: bool = True) -> set[str]:
    """Each value and its pieces. Unless `is_strict`, without those that any file may have by chance."""
    lists = (holder[key] for holder, key in everything([values]) if isinstance(holder[key], Decrypted))
    texts = {text.strip() for each in lists for text in each}
    for pieces in list(map(_pieces, texts)):
        texts.update(piece for piece in pieces if is_strict or piece is pieces[0] or len(piece) >= _TELLING_PIECE)
    shortest, common = (_SHORTEST_DECRYPTED, ()) if is_strict else (SHORTEST, _COMMON)
    found = {text for text in texts if len(text) >= shortest and text.lower() not in ("true", "false", "null", *common)}
    return found - set(Finder(found).found_in("\n".join(_public_names(documents)))) if found else found


def _pieces(text: str) -> list[str]:
    """What stays as it is when a chart indents the text, or fills it in with `tpl`. The longest first."""
    pieces = (piece.strip() for piece in re.split(r"(?s)\n|\{\{.*?\}\}", text))
    return sorted((piece for piece in pieces if len(piece) >= SHORTEST), key=len, reverse=True)


def finder_of(secrets: Iterable[str]) -> Finder:
    return Finder(
        {
            spelling
            for secret in secrets
            for spelling in spellings(secret)
            if len(spelling) >= min(len(secret), SHORTEST)
        }
    )


def reaching_a_secret(documents: list[Document], values: Any) -> set[str]:
    """What the Secrets hold: each value, the passwords and long words in it, and those of the user's `values`."""
    held = [text for document in documents if document.kind == "Secret" for text in _held_by(document)]
    if not held:
        return set()
    found = {text.strip() for text in held}
    for text in held:
        passwords: list[str] = []
        forms.without_passwords(text, names.is_secret, passwords)
        found.update(passwords, re.findall(r"(?m)^[ \t]*([\w+/=-]{32,})$", text))

    everything_held = "\n".join(held)
    for name, text in _named_texts(values):
        if names.is_an_address(name, text):
            continue
        is_a_word = text.isalpha() and len(text) <= _LONGEST_WORD  # Such as `critical`, in a file of alert routes.
        if not is_a_word and (text in everything_held or json.dumps(text)[1:-1] in everything_held):
            found.add(text.strip())

    candidates = {text for text in found if len(text) >= SHORTEST and text.lower() not in _COMMON} - {MASKED}
    return candidates - set(Finder(candidates).found_in("\n".join(_public_names(documents))))


def passwords_among(values: Map) -> Finder:
    """For where nothing was built, and only their names can tell."""
    return Finder(named_passwords(values))


def named_passwords(values: Any) -> set[str]:
    found = (as_text(holder[key]) for holder, key in everything(values) if names.is_secret(str(key), holder[key]))
    return {text for text in found if len(text) >= SHORTEST and text.lower() not in _COMMON}


def _named_texts(values: Any) -> Iterator[tuple[str, str]]:
    for holder, key in everything([values]):
        if isinstance(holder[key], str | int | float) and not isinstance(holder[key], bool):
            yield str(key), as_text(holder[key])


def _held_by(secret: Document) -> Iterator[str]:
    """Certificates and addresses are public, and placeholders are no values yet."""
    decoded = ((name, forms.from_base64(text) or text) for name, text in _named_texts(mapping(secret.data, "data")))
    for name, text in (*decoded, *_named_texts(mapping(secret.data, "stringData"))):
        is_certificate = text.startswith("-----BEGIN CERTIFICATE") and "PRIVATE KEY" not in text
        if not is_certificate and not names.is_an_address(name, text) and not re.fullmatch(r"\$\{[^}]*\}", text):
            yield text


def _public_names(documents: list[Document]) -> Iterator[str]:
    """A value that is a part of one of these is common: the name of a database, say, or of a registry."""
    for document in documents:
        yield from (document.name, document.namespace, document.kind, document.api_version)
        for template, _ in templates(document):
            for field in CONTAINER_LISTS:
                for container in maps(template, "spec", field):
                    yield from (string(container, "name"), string(container, "image"))


def spellings(secret: str) -> set[str]:
    """A secret as it may stand in another object."""
    from html import escape

    data = secret.encode(errors="replace")
    escaped = (json.dumps(secret)[1:-1], secret.replace("'", "''"), escape(secret), quote(data, ""), quote_plus(data))
    return {secret, *escaped, b64encode(data).decode(), *(_within_base64(data, before) for before in range(3))}


def _within_base64(data: bytes, before: int) -> str:
    """The characters that `data` alone decides, in the base64 of a text where it follows so many bytes."""
    first_bit, end_bit = 8 * before, 8 * (before + len(data))
    return b64encode(bytes(before) + data).decode()[ceil(first_bit / 6) : end_bit // 6]


class Finder:
    """Searches a text for any number of secrets at once, in time that grows with the text alone."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._by_start: dict[bytes, list[str]] = defaultdict(list)
        for secret in secrets:
            self._by_start[secret.encode(errors="replace")[:_LONGEST_WORD]].append(secret)
        self.has_numbers = any(start.isdigit() for start in self._by_start)
        self._starts: Any = None
        if self._by_start:
            import re2

            options = re2.Options()
            options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 1 << 28
            self._starts = re2.compile(b"|".join(map(re2.escape, self._by_start)), options)

    def may_be_in(self, data: bytes) -> bool:
        return self._starts is not None and self._starts.search(data) is not None

    def found_in(self, text: str) -> list[str]:
        """The longest first."""
        if self._starts is None:
            return []
        data, place = text.encode(errors="replace"), 0
        candidates: set[str] = set()
        while start := self._starts.search(data, place):
            place = start.start() + 1
            for length in range(1, _LONGEST_WORD + 1):
                candidates.update(self._by_start.get(data[start.start() : start.start() + length], ()))
        return sorted((each for each in candidates if each in text), key=lambda each: (-len(each), each))

    def hidden(self, text: str) -> str:
        for secret in self.found_in(text):
            if secret.isdigit() or (secret.isalpha() and len(secret) <= _LONGEST_WORD):  # It may be in another word.
                text = re.sub(rf"(?<![^\W_])(?!(?<=<)masked>){re.escape(secret)}(?![^\W_])", MASKED, text)
            else:
                text = text.replace(secret, MASKED)
        return text
