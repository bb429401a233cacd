"""A target as a folder with one file for each object, and an index of what was written."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from zlib import crc32

from msgspec import Struct

from render.errors import RenderError
from render.kube import names
from render.kube.document import Document, Identity
from render.kube.kinds import apply_rank, is_built_in
from render.manifests import encrypting
from render.manifests.marks import EXTRA, INDEX, Index, read_index
from render.manifests.owner import Owner
from render.manifests.result import Result
from render.secrets import origins
from render.secrets.hiding import Secrets
from render.system import folders
from render.system.files import peek, writing
from render.system.folders import Staged


def file_names(documents: Iterable[Document]) -> list[str]:
    """`kind_namespace_name.yaml`. A name depends on its own object alone, and is unique whatever the case."""
    seen: Counter[str] = Counter()
    found = []
    for document in documents:
        stem = _stem(document.identity)
        seen[stem] += 1
        found.append(f"{stem}.yaml" if seen[stem] == 1 else f"{stem}~{seen[stem]}.yaml")
    return found


def extra_files(result: Result, folder: Path) -> dict[str, str]:
    """A provider's other files, by their paths in the target's folder."""
    files = {}
    for path, text in result.extra(folder).items():
        if not re.fullmatch(r"(?:[\w+-][\w.+-]*/)*[\w+-][\w.+-]*", path):
            raise RenderError(f"{path!r} cannot name a file inside {EXTRA}/", "check the versions in the bundle")
        files[f"{EXTRA}/{path}"] = text
    return files


class Contents(Struct):
    """What a target's folder is to hold."""

    files: dict[str, bytes]
    index: Index
    must_be_ignored: list[str]
    """These hold what SOPS decrypted."""


def contents_of(root: Path, owner: Owner, result: Result, sops_from: Path | None) -> Contents:
    """With `sops_from`, Secrets are encrypted by the rules that hold in that folder."""
    folder, documents = root / owner.target, result.documents
    files: dict[str, bytes] = {}
    private, secrets = set(), Secrets(documents, result.values)
    plain_secrets = []
    for document, name in zip(documents, file_names(documents), strict=True):
        path = posixpath.join(result.folders.get(document, ""), f"{apply_rank(document.group, document.kind)}-{name}")
        if sops_from and encrypting.has_plain_values(document):
            files[path] = encrypting.encrypted(document, folder / path, sops_from)
            continue
        path, text = result.folder.paths.get(document, path), document.to_yaml().encode(errors="replace")
        files[path] = files[path] + b"---\n" + text if path in files else text
        if encrypting.has_plain_values(document):
            plain_secrets.append(path)
        if secrets.are_in(document):
            private.add(path)
    files |= {path: other.encode(errors="replace") for path, other in result.folder.others.items()}
    for path, extra in extra_files(result, (folder / EXTRA).absolute()).items():
        files[path] = extra.encode(errors="replace")
        files[".sourceignore"] = f"{EXTRA}/\n".encode()  # Or Flux would take these for manifests.
        if secrets.hidden_text(extra) != extra:
            private.add(path)
    must_be_ignored = []
    if origins.decrypted([], result.values):
        # A chart may have encoded or hashed a value on its way into a Secret, so every Secret counts.
        finder = origins.finder_of(origins.decrypted(documents, result.values, is_strict=False))
        holding = [path for path, data in files.items() if finder.hidden(content := data.decode()) != content]
        must_be_ignored = [*plain_secrets, *holding]
    checksums = {path: _checksum(data) for path, data in files.items()}
    index = Index(owner, checksums, private, len(documents), len(result.findings) + len(result.notes))
    return Contents(files, index, must_be_ignored)


def stage(root: Path, owner: Owner, contents: Contents, sources_in_root: set[Path], notes: list[str]) -> Staged | None:
    folder = root / owner.target
    if contents.must_be_ignored:
        encrypting.require_ignored([folder / path for path in contents.must_be_ignored])
    sources = {str(path.relative_to(owner.target)) for path in sources_in_root if path.parts[0] == owner.target}
    for name in sorted(sources & contents.files.keys()):
        raise RenderError(f"{folder / name} is a source, and would be replaced by the output", "write somewhere else")
    files = contents.files | {INDEX: contents.index.text().encode()}
    return folders.stage(
        root, owner.target, files, _ours(root, owner, files, notes) - sources, _private(contents.index)
    )


def _private(index: Index) -> set[str]:
    return index.private | {INDEX} if index.private else set()  # A checksum helps to guess a password.


def is_intact(folder: Path, index: Index) -> bool:
    found = ((peek(f"{folder}/{path}"), checksum) for path, checksum in index.checksums.items())
    return not folder.is_symlink() and all(data is not None and _checksum(data) == checksum for data, checksum in found)


def keep_private(folder: Path, index: Index) -> None:
    """git checks a file out for all to read."""
    with writing(folder):
        for path in (folder / each for each in _private(index)):
            if path.stat().st_mode & folders.OTHERS_MAY_READ:
                path.chmod(0o600)


def sources_in(root: Path, source_files: set[str]) -> set[Path]:
    """Those that are below the output folder, relative to it."""
    inside = os.path.realpath(root) + os.sep
    return {Path(path.removeprefix(inside)) for path in map(os.path.realpath, source_files) if path.startswith(inside)}


def dropped(root: Path, owners: Collection[Owner]) -> tuple[list[Owner], list[str]]:
    """The folders that this project wrote for targets that it no longer has, and those that it may have written."""
    names, us = {owner.target for owner in owners}, next(iter(owners))
    ours, in_doubt = [], []
    for folder in sorted(root.iterdir()):
        index = None if folder.name in names or folder.is_symlink() else read_index(folder)
        if index is None or (index.owner and index.owner.target != folder.name):
            continue
        if index.owner and index.owner.project == us.project:
            ours.append(index.owner)
        elif not (index.owner and index.owner.is_neighbour_of(us, root)):
            in_doubt.append(folder.name)
    return ours, in_doubt


def stage_removal(root: Path, owner: Owner, notes: list[str]) -> Staged | None:
    return folders.stage(root, owner.target, {}, _ours(root, owner, {}, notes))


def _checksum(data: bytes) -> str:
    return f"{crc32(data):08x}"


def _ours(root: Path, owner: Owner, wanted: Collection[str], notes: list[str]) -> set[str]:
    """The files that may be replaced or removed. A stale one that has been edited since is the user's now."""
    folder = root / owner.target
    if (index := read_index(folder)) is None:
        return set()
    if index.owner:
        index.owner.refuse_takeover(owner, root, "give each project an output folder of its own")
        if index.owner.target != owner.target:
            cause = f"{folder} is a copy of the output of the target `{index.owner.target}`"
            raise RenderError(cause, "move or delete it, or write somewhere else")
    ours = {INDEX}
    for path, checksum in index.checksums.items():
        data = None if path in wanted else peek(f"{folder}/{path}")
        # git may have checked the file out with other line ends.
        if data is None or checksum in (_checksum(data), _checksum(data.replace(b"\r\n", b"\n"))):
            ours.add(path)
        else:
            notes.append(f"{folder / path} is no longer built, but is left since it has been edited; delete it")
    return ours


@lru_cache(maxsize=4096)
def _stem(identity: Identity) -> str:
    group, kind, namespace, name, hook = identity
    parts = [kind.lower() if is_built_in(group) else f"{kind.lower()}.{group}", namespace, name]
    safe = [re.sub(r"[^a-z0-9.-]+", "-", part.lower())[:70] for part in parts]
    stem = "_".join(filter(None, safe))
    if safe != parts or hook:
        stem += "_" + names.digest("\n".join(identity))
    return stem
