"""What a build or an injection returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from render.fields import Map
from render.findings import Finding, FindingsError, errors
from render.kube import stream
from render.kube.document import Document
from render.system.files import PathLike
from render.yamlio.scalars import plain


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
        self.documents = documents
        self.findings = findings
        self.changes = list(changes)
        """What `protect` did, a line for each edit."""
        self.notes = list(notes)
        """What the files could not settle, mirrors that matched nothing, and images that no mirror covers."""
        self._write = write
        self._extra = extra

    @cached_property
    def objects(self) -> list[Map]:
        """The objects as plain dicts. They are copies: changing them does not change `to_yaml`."""
        return [plain(document.data) for document in self.documents]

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
