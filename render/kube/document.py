"""One Kubernetes object on its way through the pipeline."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from render.errors import Position, RenderError
from render.fields import FieldPath, Map, clone, fingerprint, mapping, same, string
from render.yamlio.reader import Reader
from render.yamlio.source import SLOT, Source
from render.yamlio.split import top_level_field
from render.yamlio.writer import dump

_COMMENTS = re.compile(r"(?:#.*\n|\n)*")


class Identity(NamedTuple):
    """What makes two objects the same object."""

    group: str
    kind: str
    namespace: str
    name: str
    hook: str
    """Helm installs a hook apart from the release, so it may share its name with another object."""

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


RandomPart = tuple[str, str]
"""A key, and a value or a line under it, that a chart makes anew on each run."""


class Document:
    """An object, where it came from, and the text to write for as long as nothing changes it.

    Change `data` freely: a document sees for itself that it no longer matches its text.
    """

    __slots__ = ("_as_read", "_data", "deferred", "group", "kind", "lead", "path", "random", "source", "trail")

    def __init__(self, data: Map, source: Source, path: FieldPath = (), *, verbatim: bool = False) -> None:
        """`verbatim` says that the text of `source` is this object and nothing else."""
        self.source = source
        self.path = path
        """Where the object stands in its source: an item of a List, or the field that caused it."""
        self.lead = self.trail = ""
        self.random: frozenset[RandomPart] = frozenset()
        self._as_read = fingerprint(data) if verbatim else None
        self.replace(data)

    @property
    def data(self) -> Map:
        return self.read_fully() if self.deferred else self._data

    def read_fully(self) -> Map:
        if self.deferred:
            whole = clone(_read_crd(self.source.text, self.source.file, self.source.line))
            self._as_read = fingerprint(whole)
            self.replace({**whole, **self._data})  # The header may have been edited.
        return self._data

    def replace(self, data: Map) -> None:
        self._data = data
        self.deferred: bool = False
        """Only the header has been read so far."""
        self.kind: str = string(data, "kind")
        self.group: str = string(data, "apiVersion").rpartition("/")[0]

    @property
    def is_as_written(self) -> bool:
        """Whether the text of its source still stands for it."""
        return self._as_read is not None and self._as_read == fingerprint(self._data)

    def mentions(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether any key or string matches: a quick look before a walk. Of a CRD, only the header counts."""
        return pattern.search(fingerprint(self._data)) is not None

    def copy(self) -> Document:
        twin = Document(clone(self._data), self.source, self.path)
        twin.deferred, twin._as_read = self.deferred, self._as_read
        twin.lead, twin.trail, twin.random = self.lead, self.trail, self.random
        return twin

    def derive(self, data: Map) -> Document:
        """A new object that exists because of this one, and is reported at its position."""
        return Document(data, self.source, (*self.path, ""))

    @property
    def api_version(self) -> str:
        return string(self._data, "apiVersion")

    @property
    def metadata(self) -> Map:
        metadata = self._data.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def name(self) -> str:
        metadata = self._data.get("metadata")
        name = metadata.get("name") if isinstance(metadata, dict) else None
        return name if isinstance(name, str) else ""

    @property
    def namespace(self) -> str:
        metadata = self._data.get("metadata")
        namespace = metadata.get("namespace") if isinstance(metadata, dict) else None
        return namespace if isinstance(namespace, str) else ""

    @property
    def labels(self) -> Map:
        return mapping(self.metadata, "labels")

    @property
    def annotations(self) -> Map:
        return mapping(self.metadata, "annotations")

    @property
    def identity(self) -> Identity:
        metadata = self.metadata
        name = self.name or string(metadata, "generateName") + "*"
        hook = string(metadata, "annotations", "helm.sh/hook") if "annotations" in metadata else ""
        return Identity(self.group, self.kind, self.namespace, name, hook)

    @property
    def is_encrypted(self) -> bool:
        """With SOPS, for the cluster to decrypt. Its MAC covers every field, so any edit would spoil it."""
        return not self.deferred and "sops" in self._data and "mac" in mapping(self._data, "sops")

    def position(self, *path: str | int) -> Position:
        return self.source.position((*self.path, *path))

    def error(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return RenderError(cause, fix, self.position(*path), str(self))

    def to_yaml(self) -> str:
        if self.is_as_written:
            return self.source.text
        if self._as_read is not None:
            from render.yamlio.rewrite import rewrite

            if text := (self._with_new_header() if self.deferred else None) or rewrite(self.source.text, self.data):
                return text
        # Even so, the comments at the top survive: Helm names each object's template there.
        top = None if self.path else _COMMENTS.match(self.source.text)
        comments = [line for line in top[0].splitlines(True) if line[0] == "#" and SLOT not in line] if top else []
        return "".join(comments) + dump(self.data)

    def _with_new_header(self) -> str | None:
        """The text of a CRD that is still unread, where only its `metadata` has changed."""
        from render.yamlio.rewrite import rewrite

        text = self.source.text
        start, end = top_level_field(text, "metadata") or (0, 0)
        with suppress(RenderError):
            if fingerprint(self._data | Reader().read(Source(text[start:end], ""))) == self._as_read:
                block = rewrite(text[start:end], {"metadata": self._data.get("metadata")})
                return block and text[:start] + block + text[end:]
        return None

    def has_the_same_text(self, other: Document) -> bool:
        """A quick way to know that two are equal. It says nothing of those for which it is false."""
        if self.source.text != other.source.text:
            return False
        if self.deferred and other.deferred:
            return same(self._data, other._data)
        return self.is_as_written and other.is_as_written

    def __str__(self) -> str:
        name, namespace = self.name, self.namespace
        return f"{self.kind} {namespace}/{name}" if name and namespace else str(self.identity)

    def __repr__(self) -> str:
        return f"<Document {self}>"


@lru_cache(maxsize=64)  # Targets share their CRDs.
def _read_crd(text: str, file: str, line: int) -> Any:
    return Reader().read(Source(text, file, line))
