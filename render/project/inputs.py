"""Telling, without building it, that a target is made from the same inputs as another. Where in doubt, it is not."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from render.errors import RenderError
from render.fields import fingerprint
from render.project.file import Target
from render.project.pieces import Item
from render.project.sources import KUSTOMIZATIONS, as_source
from render.system import files
from render.system.digests import Digests

_NOT_INPUTS = {"values", "valuesFiles", "extends", "targets", "bases", "include", "golden"}
_TAG = r"\{%[-+]?\s*(?:include|import|from|extends)\b"
_NAME = r"""["']([^"'\\]+)["']"""
_READS_A_FILE = rf"{_TAG}|\bfile\s*[(|,)]|=\s*file\b"
_NAMES_A_FILE = rf"{_TAG}\s+{_NAME}\s*(?:[-+]?%\}}|as\b|import\b|with|ignore\b)|\bfile\(\s*{_NAME}\s*\)"


class _InDoubt(Exception):
    pass


def are_the_same(one: Target, other: Target, digests: Digests) -> bool:
    try:
        return list(_inputs(one, digests)) == list(_inputs(other, digests))
    except (_InDoubt, RenderError):
        return False


def _inputs(target: Target, digests: Digests) -> Iterator[Any]:
    config = target.settings
    if config.setting("provider").value:  # Its values may name any file.
        raise _InDoubt
    yield {key: [fingerprint(each.raw()) for each in config.having(key)] for key in config.written_keys() - _NOT_INPUTS}
    # A chart's own values files rank among the layers, so those count one by one.
    yield [
        (fingerprint(layer.data), [item.piece is layer.piece for item in config.entries("sources")])
        for layer in target.layers
    ]
    if bundle := config.path("bundle"):
        yield digests.of(bundle)
    if target.project:
        yield digests.of(target.project.lock_path)
    for item in config.entries("sources"):
        yield from _of_source(item, target, digests)
    for item in config.entries("patches"):
        if name := item.value if isinstance(item.value, str) else item.value.path:
            path = item.piece.folder / name
            yield from _of_file(path, [path.parent, target.folder], digests, set())


def _of_source(item: Item, target: Target, digests: Digests) -> Iterator[Any]:
    source, folder = as_source(item.value), item.piece.folder
    if source.kustomize:
        raise _InDoubt
    yield [digests.of(folder / name) for name in source.values_files]
    if source.helm:
        yield digests.of(folder / source.helm)
    names = [source.path] if source.path else []
    if "*" in source.path:
        import glob

        yield (names := sorted(glob.glob(source.path, root_dir=folder, recursive=True)))
    for path in (folder / name for name in names):
        if any(os.path.exists(path / name) for name in KUSTOMIZATIONS):
            raise _InDoubt
        yield digests.of(path)
        is_folder = os.path.isdir(path)
        for template in files.walk(path, (".j2",)) if is_folder else [path]:
            yield from _of_file(template, [path if is_folder else path.parent, target.folder], digests, set())


def _of_file(
    path: Path, roots: list[Path], digests: Digests, seen: set[str], is_template: bool = False
) -> Iterator[Any]:
    """A file; and, for a template, each file that one of its names could mean."""
    yield digests.of(path)
    if not (is_template or path.suffix == ".j2") or not os.path.isfile(path) or not files.is_first_visit(path, seen):
        return
    text = files.read_text(path)
    named = re.findall(_NAMES_A_FILE, text)
    if len(named) != len(re.findall(_READS_A_FILE, text)):  # A name that is worked out as the template runs.
        raise _InDoubt
    for included, read in named:
        for folder in (path.parent, *roots):
            yield from _of_file(folder / (included or read), roots, digests, seen, is_template=bool(included))
