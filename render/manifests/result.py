"""What a build or an injection returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from render.fields import Map, everything, fingerprint
from render.findings import Finding, FindingsError, errors
from render.kube import stream
from render.kube.document import Document
from render.system.files import PathLike
from render.yamlio.scalars import Styled, plain
from render.yamlio.source import Source


class Result:
    def __init__(
        self,
        documents: list[Document],
        findings: list[Finding],
        changes: Sequence[str] = (),
        notes: Sequence[str] = (),
        *,
        write: Callable[[list[Document]], str] = stream.to_yaml,
        extra: Callable[[Path], dict[str, str]] = lambda folder: {},
    ) -> None:
        self.findings = findings
        self.changes = list(changes)
        """What `protect` did, a line for each edit."""
        self.notes = list(notes)
        """What the files could not settle, mirrors that matched nothing, and images that no mirror covers."""
        self._documents = documents
        self._objects: list[Map] | None = None
        self._handed_out: dict[int, tuple[Map, Document]] = {}
        self._write = write
        self._extra = extra

    @property
    def objects(self) -> list[Map]:
        """The objects as plain dicts. Whatever is changed, added or removed here shows in `to_yaml`."""
        if self._objects is None:
            self._objects = [plain(document.data) for document in self._documents]
            pairs = zip(self._objects, self._documents, strict=True)
            self._handed_out = {id(data): (data, document) for data, document in pairs}
        return self._objects

    @objects.setter
    def objects(self, objects: list[Map]) -> None:
        self._objects = objects

    @property
    def documents(self) -> list[Document]:
        if self._objects is None:
            return self._documents
        documents = []
        for number, data in enumerate(self._objects, 1):
            if id(data) in self._handed_out:
                _, original = self._handed_out[id(data)]
                documents.append(_as_edited(original, data))
            else:
                documents += stream.objects(plain(data), Source("", "<objects>", number))
        return documents

    def to_yaml(self) -> str:
        return self._write(self.documents)

    def extra(self, folder: PathLike = "extra") -> dict[str, str]:
        """The files that are not Kubernetes objects, by path within `folder`, where they are to be put."""
        return self._extra(Path(folder))

    def raise_on_errors(self) -> Result:
        if errors(self.findings):
            raise FindingsError(self.findings)
        return self

    def __repr__(self) -> str:
        return f"<Result of {len(self.documents)} objects, {len(self.findings)} findings>"


def _as_edited(original: Document, data: Map) -> Document:
    """The document with a caller's changes. Its `${VAR}` placeholders keep their quoting."""
    data = plain(data)
    if fingerprint(data) == fingerprint(plain(original.data)):
        return original
    styled = {
        (key if isinstance(key, str) else "", holder[key]): holder[key]
        for holder, key in everything(original.data)
        if isinstance(holder[key], Styled)
    }
    for holder, key in everything(data) if styled else ():
        if isinstance(holder[key], str):
            holder[key] = styled.get((key if isinstance(key, str) else "", holder[key]), holder[key])
    edited = original.copy()
    edited.replace(data)
    return edited
