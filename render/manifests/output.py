"""A target as a folder with one file for each object."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from zlib import crc32

from render.errors import RenderError
from render.kube import names
from render.kube.document import Document
from render.kube.kinds import apply_rank, is_built_in
from render.manifests.result import Result
from render.system import folders
from render.system.folders import EXTRA, OUTPUT_INDEX, Staged

_INDEX_HEADER = "# Written by render, format 1. Only the files listed here are ever replaced or removed.\n"


def file_names(documents: Iterable[Document]) -> list[str]:
    """`kind_namespace_name.yaml`. A name depends on its own object alone, and is unique whatever the case."""
    seen: Counter[str] = Counter()
    found = []
    for document in documents:
        group, kind, namespace, name, hook = identity = document.identity
        parts = [kind.lower() if is_built_in(group) else f"{kind.lower()}.{group}", namespace, name]
        safe = [re.sub(r"[^a-z0-9.-]+", "-", part.lower())[:70] for part in parts]
        stem = "_".join(filter(None, safe))
        if safe != parts or hook:
            stem += "_" + names.digest("\n".join(identity))
        seen[stem] += 1
        found.append(f"{stem}.yaml" if seen[stem] == 1 else f"{stem}~{seen[stem]}.yaml")
    return found


def stage(root: Path, name: str, result: Result, project: str) -> Staged | None:
    """`project` marks the folders that belong together, so that a dropped target's can be told from a stranger's."""
    files = {
        f"{apply_rank(document.group, document.kind)}-{file}": document.to_yaml().encode()
        for document, file in zip(result.documents, file_names(result.documents), strict=True)
    }
    for path, text in result.extra((root / name / EXTRA).absolute()).items():
        if not re.fullmatch(r"(?:[\w+-][\w.+-]*/)*[\w+-][\w.+-]*", path):
            raise RenderError(f"{path!r} cannot name a file inside {EXTRA}/", "check the versions in the bundle")
        files[f"{EXTRA}/{path}"] = text.encode()
    lines = [f"{crc32(data):08x} {path}\n" for path, data in sorted(files.items())]
    files[OUTPUT_INDEX] = "".join((_INDEX_HEADER, f"project {project}\n", *lines)).encode()
    return folders.stage(root, name, files, _ours(root / name, files))


def dropped(root: Path, targets: Collection[str]) -> list[str]:
    """The folders that this project wrote for targets that it no longer has."""
    marks = {folder.name: _index(folder).get("project") for folder in root.iterdir() if not folder.is_symlink()}
    ours = {*targets, *(marks.get(name) for name in targets)} - {None}
    return [name for name, mark in marks.items() if name not in targets and mark in ours]


def stage_removal(root: Path, name: str) -> Staged | None:
    return folders.stage(root, name, {}, _ours(root / name, {}))


def _index(folder: Path) -> dict[str, str]:
    """Each file that was written, with its checksum; under `project`, the project's mark."""
    lines = (folders.read(folder, OUTPUT_INDEX) or b"").decode(errors="replace").splitlines()
    pairs = (line.partition(" ")[::2] for line in lines if not line.startswith("#"))
    return {first if first == "project" else second: second if first == "project" else first for first, second in pairs}


def _ours(folder: Path, wanted: Collection[str]) -> set[str]:
    """A stale file that has been edited since is the user's now."""
    index = _index(folder)
    if not index.pop("project", None):
        return set()
    untouched = (
        path for path in index if path in wanted or f"{crc32(folders.read(folder, path) or b''):08x}" == index[path]
    )
    return {OUTPUT_INDEX, *untouched}
