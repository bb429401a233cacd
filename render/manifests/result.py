"""What a build or an injection returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from render.errors import RenderError
from render.fields import Map, describe, everything, fingerprint
from render.findings import Finding, FindingsError, errors
from render.kube import stream
from render.kube.document import Document
from render.system.files import PathLike
from render.wiring import Wiring
from render.yamlio.scalars import Styled, plain
from render.yamlio.source import Source


class _HandedOut(Struct, frozen=True):
    data: Map
    fingerprint: bytes
    document: Document


class Folder(Struct, frozen=True):
    """For an output folder that another program reads by its own rules."""

    paths: dict[Document, str] = {}
    """Objects that share a file stand in it in apply order."""
    others: dict[str, str] = {}
    """The text of files that hold no objects."""


class Result:
    def __init__(
        self,
        documents: list[Document],
        wiring: Wiring,
        findings: list[Finding],
        changes: Sequence[str] = (),
        notes: Sequence[str] = (),
        *,
        write: Callable[[list[Document]], str] = stream.to_yaml,
        extra: Callable[[Path], dict[str, str]] = lambda folder: {},
        values: Any = None,
    ) -> None:
        self.wiring = wiring
        """The model that the checks read. It does not follow changes to `objects`."""
        self.findings = findings
        self.changes = list(changes)
        """What `protect` did, a line for each edit."""
        self.notes = list(notes)
        """What the files could not settle, mirrors that matched nothing, and images that no mirror covers."""
        self.values = values
        """All that the sources were given. Those that reached a Secret are hidden wherever the objects are compared."""
        self.refused: list[Finding] = []
        """With `keepGoing`, the ports that could not be protected, and so are as they were."""
        self.folders: dict[Document, str] = {}
        """With `layout: sources`, the folder of each object."""
        self.folder = Folder()
        self.was_protected = False
        """`inject` found every proxy that was asked for in place, and changed nothing."""
        self._documents = documents
        self._objects: list[Map] | None = None
        self._handed_out: dict[int, _HandedOut] = {}
        self._write = write
        self._extra = extra

    @property
    def objects(self) -> list[Map]:
        """The objects as plain dicts. Whatever is changed, added or removed here shows in `to_yaml`."""
        if self._objects is None:
            self._objects = [plain(document.data) for document in self._documents]
            pairs = zip(self._objects, self._documents, strict=True)
            self._handed_out = {id(data): _HandedOut(data, fingerprint(data), document) for data, document in pairs}
        return self._objects

    @objects.setter
    def objects(self, objects: list[Map]) -> None:
        if not isinstance(objects, Iterable) or isinstance(objects, str | dict):
            raise RenderError(f"`objects` is {describe(objects)}", "assign a list of dicts")
        self._objects = objects if isinstance(objects, list) else list(objects)

    @property
    def documents(self) -> list[Document]:
        if self._objects is None:
            return self._documents
        documents = []
        for number, data in enumerate(self._objects, 1):
            if id(data) in self._handed_out:
                documents.append(_as_edited(self._handed_out[id(data)]))
            else:
                documents += stream.objects(plain(data), Source("", "<objects>", number))
        is_untouched = documents == [each.document for each in self._handed_out.values()] and self._handed_out
        return self._documents if is_untouched else documents

    def to_yaml(self) -> str:
        return self._write(self.documents)

    def extra(self, folder: PathLike = "extra") -> dict[str, str]:
        """The files that are not Kubernetes objects, by path within `folder`, where they are to be put."""
        if not isinstance(folder, str | os.PathLike):
            raise RenderError(f"`folder` is {describe(folder)}", "pass a path")
        return self._extra(Path(folder))

    def hide_in_messages(self, hidden: Callable[[str], str]) -> None:
        for findings in (self.findings, self.refused):
            findings[:] = [replace(each, message=hidden(each.message), fix=hidden(each.fix)) for each in findings]
        self.changes, self.notes = list(map(hidden, self.changes)), list(map(hidden, self.notes))

    def raise_on_errors(self) -> Result:
        if errors(self.findings):
            raise FindingsError(self.findings)
        return self

    def __repr__(self) -> str:
        return f"<Result of {len(self.documents)} objects, {len(self.findings)} findings>"


def _as_edited(handed_out: _HandedOut) -> Document:
    """The document with a caller's changes. Its `${VAR}` placeholders keep their quoting."""
    data, original = plain(handed_out.data), handed_out.document
    if fingerprint(data) == handed_out.fingerprint:
        return original
    styled = {
        (key if isinstance(key, str) else "", holder[key]): holder[key]
        for holder, key in everything(original.data)
        if isinstance(holder[key], Styled)
    }
    for holder, key in everything(data):
        if isinstance(holder[key], str):
            holder[key] = styled.get((key if isinstance(key, str) else "", holder[key]), holder[key])
    edited = original.copy()
    edited.replace(data)
    return edited
