"""A provider's other files, as objects that the one comparison can hold."""

from contextlib import suppress
from pathlib import Path

from render.errors import RenderError
from render.kube import stream
from render.kube.document import Document
from render.manifests import output
from render.manifests.marks import EXTRA
from render.manifests.result import Result
from render.yamlio.source import Source

FILE_KIND = "File"
_ANYWHERE = Path("/", EXTRA)
"""Some of these files name their own folder, which must not make two checkouts differ."""


def files_of(result: Result) -> dict[str, str]:
    return output.extra_files(result, _ANYWHERE)


def as_documents(path: str, text: str) -> list[Document]:
    """The file's objects if it holds manifests; otherwise one object that holds its text."""
    with suppress(RenderError):
        if documents := stream.parse(text, path):
            return documents
    return [
        Document({"apiVersion": "v1", "kind": FILE_KIND, "metadata": {"name": path}, "text": text}, Source("", path))
    ]


def as_text(documents: list[Document]) -> str:
    if [document.kind for document in documents] == [FILE_KIND]:
        return str(documents[0].data["text"])
    return stream.to_yaml(documents)
