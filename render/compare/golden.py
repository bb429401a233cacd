"""Holding objects to a folder of golden files, one for each object."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from render.compare import extra as extras
from render.compare.differences import compare
from render.compare.masks import Masks, masked
from render.errors import Position, RenderError
from render.fields import format_path, unequal
from render.kube import stream
from render.kube.document import Document
from render.kube.random_fields import steady
from render.manifests.marks import EXTRA, golden_header, has_golden_header
from render.manifests.output import file_names
from render.manifests.owner import Owner
from render.secrets.hiding import Secrets
from render.system import files, folders
from render.system.folders import Staged

_OWNER_LINE = re.compile(rb"^# of the target (\S+) of (.+?)\r?$", re.MULTILINE)
_HEADER = re.compile(r"\A# render golden file: .*\n(?:# of the target .*\n)?")


class Outcome(NamedTuple):
    target: str
    status: Literal["passed", "failed", "updated"]
    report: str = ""


class Golden:
    """The comparison of some objects, and of a provider's other files, with one folder."""

    def __init__(
        self,
        folder: Path,
        documents: list[Document],
        masks: Masks,
        owner: Owner | None = None,
        extra: dict[str, str] | None = None,
        values: Any = None,
    ) -> None:
        """`values` are those from which the objects were made."""
        self._secrets = Secrets(documents, values)
        documents = [steady(document) for document in documents]
        self.folder = folder
        self._masks = masks
        self._owner = owner or Owner("pytest", folder.name)
        current = {name: [document] for name, document in zip(file_names(documents), documents, strict=True)}
        current |= {name: extras.as_documents(name, text) for name, text in (extra or {}).items()}
        self._current = {name: self._as_recorded(found) for name, found in current.items()}
        self._wanted = {name: self._text(name, found) for name, found in self._current.items()}

        self._on_disk = _read_folder(folder)
        self._stored: dict[str, list[Document]] = {}
        self._broken: dict[str, str] = {}
        self._leaking: dict[str, list[str]] = {}
        """The files that were recorded before a secret was known for one, and where in each it stands."""
        self._settled = {name for name, data in self._on_disk.items() if data == self._wanted.get(name)}
        for name in sorted(self._on_disk.keys() - self._settled):
            self._read(name)

    def _as_recorded(self, documents: list[Document]) -> list[Document]:
        return [self._without_secrets(masked(document, self._masks)) for document in documents]

    def _without_secrets(self, document: Document) -> Document:
        safe = self._secrets.hidden(document)
        if safe is document and self._secrets.are_in_comments(document):
            return document.derive(document.data)
        return safe

    def _secrets_shown(self, stored: Document) -> list[str]:
        fields = [format_path(path) for path, _, _ in unequal(stored.data, self._secrets.hidden(stored).data)]
        return fields or (["a comment"] if self._secrets.are_in_comments(stored) else [])

    def _text(self, name: str, documents: list[Document]) -> bytes:
        header = golden_header(name)
        header += f"# of the target {self._owner.target} of {self._owner.project}\n"
        body = extras.as_text(documents) if _is_extra(name) else documents[0].to_yaml()
        return (header + body).encode(errors="replace")

    def _is_ours(self, name: str) -> bool:
        data = self._on_disk[name]
        return has_golden_header(data, name) or (name in self._wanted and not _is_extra(name))

    def _read(self, name: str) -> None:
        path, is_ours = str(self.folder / name), self._is_ours(name)
        try:
            text = files.decode(self._on_disk[name], path)
            if _is_extra(name):
                found = extras.as_documents(name, _HEADER.sub("", text)) if is_ours else []
            else:
                found = stream.parse(text, path, skip_others=not is_ours)
                if not found and (is_ours or not text.strip()):
                    raise RenderError("the golden file is empty", at=Position(path))
        except RenderError as error:
            self._broken[name] = f"{error.at or path}: {error.cause}"
            return
        self._stored[name] = self._as_recorded(found)
        if is_ours and (places := [place for document in found for place in self._secrets_shown(document)]):
            self._leaking[name] = places

    def owners(self) -> set[Owner]:
        """Who the files say wrote them. Those of format 1 do not say."""
        found = (_OWNER_LINE.search(data[:1000]) for name, data in self._on_disk.items() if self._is_ours(name))
        return {Owner(each[2].decode(errors="replace"), each[1].decode(errors="replace")) for each in found if each}

    def names_no_owner(self) -> bool:
        return any(map(self._is_ours, self._on_disk)) and not self.owners()

    def problems(self) -> list[str]:
        """All that keeps the objects from matching. Empty if they do."""
        if not self._wanted and not self._on_disk:
            return [f"{self.folder}: there are no objects to hold to golden files"]
        if not self._on_disk:
            return [f"{self.folder}: there are no golden files"]
        unsettled = sorted({*self._current, *self._stored} - self._settled - self._broken.keys())
        objects = [name for name in unsettled if not _is_extra(name)]
        problems = [*self._broken.values(), *self._differences(objects)]
        if self._predates_extra():
            return problems
        for name in filter(_is_extra, unsettled):
            problems += (f"{name}: {line.removeprefix(f'File {name}: ')}" for line in self._differences([name]))
        return problems

    def _differences(self, names: list[str]) -> list[str]:
        wanted = set(names)
        stored = [document for name in names for document in self._stored.get(name, ())]
        current = [document for name, found in self._current.items() if name in wanted for document in found]
        return [str(difference) for difference in compare(stored, current)]

    def _predates_extra(self) -> bool:
        """Format 1 did not record `extra/`."""
        return any(map(_is_extra, self._wanted)) and not self.owners()

    def overdue(self) -> list[str]:
        """What an update would mend, though the objects match."""
        found = [f"{self.folder / name}: holds a secret, in {', '.join(at)}" for name, at in self._leaking.items()]
        if self._on_disk and self._predates_extra():
            found.append(f"{self.folder}: does not cover {EXTRA}/")
        return found

    def stage(self) -> Staged | None:
        """Prepare the update. A file whose object is equal keeps its bytes, comments and all."""
        contents = dict(self._wanted)
        for name in self._stored.keys() & contents.keys():
            if name not in self._leaking and not compare(self._stored[name], self._current[name]):
                contents[name] = self._on_disk[name]
        return folders.stage(self.folder.parent, self.folder.name, contents, list(filter(self._is_ours, self._on_disk)))

    def strangers(self) -> list[str]:
        """Files that fail the comparison, but that an update will not delete, since it did not write them."""
        failing = [*self._broken, *(name for name, found in self._stored.items() if found)]
        return [
            f"{self.folder / name}: render did not write this file; move or delete it"
            for name in failing
            if not self._is_ours(name)
        ]


def _is_extra(name: str) -> bool:
    return name.startswith(f"{EXTRA}/")


def _read_folder(folder: Path) -> dict[str, bytes]:
    paths = list(files.walk(folder, (".yaml", ".yml"), follow_links=False)) if folder.is_dir() else []
    if (folder / EXTRA).is_dir() and not (folder / EXTRA).is_symlink():
        paths += files.walk(folder / EXTRA, ("",), follow_links=False)
    return {str(path.relative_to(folder)): files.peek(path) or b"" for path in paths}
