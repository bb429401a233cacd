"""One Kubernetes object on its way through the pipeline."""

from __future__ import annotations

import re
from typing import NamedTuple

from render.errors import Position, RenderError
from render.fields import FieldPath, Map, clone, mapping, string
from render.yamlio.reader import Reader
from render.yamlio.source import SLOT, Source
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


class Document:
    """An object, where it came from, and the text to write for as long as no step changes it.

    Read through `data`; call `edit` before changing anything.
    """

    __slots__ = ("_data", "changed", "deferred", "group", "kind", "lead", "path", "source", "trail", "verbatim")

    def __init__(self, data: Map, source: Source, path: FieldPath = (), *, verbatim: bool = False) -> None:
        self._data = data
        self.source = source
        self.path = path
        """Where the object stands in its source: an item of a List, or the field that caused it."""
        self.verbatim = verbatim
        self.deferred = False
        """Only the header has been read so far."""
        self.changed = False
        self.lead = self.trail = ""
        self.kind = string(data, "kind")
        self.group = string(data, "apiVersion").rpartition("/")[0]

    @property
    def data(self) -> Map:
        return self.read_fully() if self.deferred else self._data

    def read_fully(self) -> Map:
        if self.deferred:
            self._data, self.deferred = Reader().read(self.source), False
        return self._data

    def edit(self) -> Map:
        self.changed = True
        return self.data

    def replace(self, data: Map) -> None:
        self._data, self.deferred, self.changed = data, False, True
        self.kind = string(data, "kind")
        self.group = string(data, "apiVersion").rpartition("/")[0]

    def copy(self) -> Document:
        twin = Document(clone(self._data), self.source, self.path, verbatim=self.verbatim)
        twin.deferred, twin.changed = self.deferred, self.changed
        return twin

    def derive(self, data: Map) -> Document:
        """A new object that exists because of this one, and is reported at its position."""
        derived = Document(data, self.source, (*self.path, ""))
        derived.changed = True
        return derived

    @property
    def api_version(self) -> str:
        return string(self._data, "apiVersion")

    @property
    def metadata(self) -> Map:
        metadata = self._data.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def name(self) -> str:
        name = self.metadata.get("name")
        return name if isinstance(name, str) else ""

    @property
    def namespace(self) -> str:
        namespace = self.metadata.get("namespace")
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

    def position(self, *path: str | int) -> Position:
        return self.source.position((*self.path, *path))

    def error(self, cause: str, fix: str, *path: str | int) -> RenderError:
        return RenderError(cause, fix, self.position(*path), str(self))

    def to_yaml(self) -> str:
        if self.verbatim and not self.changed:
            return self.source.text
        # The comments at the top survive a change: Helm 3 names each object's template there.
        top = None if self.path else _COMMENTS.match(self.source.text)
        comments = [line for line in top[0].splitlines(True) if line[0] == "#" and SLOT not in line] if top else []
        return "".join(comments) + dump(self.data)

    def __str__(self) -> str:
        return str(self.identity)

    def __repr__(self) -> str:
        return f"<Document {self}>"
