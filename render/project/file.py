"""The project file, render.yaml, and its targets."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct

from render import settings
from render.errors import RenderError, suggest
from render.fields import describe, mapping
from render.image import lock
from render.kube import names
from render.patterns import lazy
from render.project.pieces import Composed, Piece
from render.project.settings import ProjectSettings, TargetSettings
from render.project.values import Layer
from render.system.files import PathLike, read_text

FILE_NAME = "render.yaml"
_TARGET_NAME = lazy(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)


class Overrides(NamedTuple):
    """What the caller lays over the project file."""

    bundle: PathLike | None = None
    layers: Sequence[Layer] = ()
    waive: Sequence[str] = ()
    deny: Sequence[str] = ()
    mask: Sequence[str] = ()
    kube_version: str | None = None

    def as_piece(self) -> Piece:
        given = {
            "bundle": self.bundle and os.fspath(self.bundle),
            "waive": self.waive,
            "deny": self.deny,
            "mask": self.mask,
            "kubeVersion": self.kube_version,
        }
        return Piece.read({key: value for key, value in given.items() if value}, TargetSettings)


class Target(Struct, frozen=True):
    name: str
    settings: Composed
    layers: list[Layer]
    project: Project | None = None

    @property
    def folder(self) -> Path:
        return self.project.path.parent if self.project else Path()

    @property
    def project_file(self) -> Path | None:
        return self.project.path if self.project else None

    def is_shared(self, piece: Piece) -> bool:
        """Whether other targets may have this piece of settings too."""
        return piece is not self.settings.pieces[-1] and self.project is not None and len(self.project.names) > 1


def choose(path: PathLike | None, provider: str | None, wanted: list[str], overrides: Overrides) -> list[Target]:
    """The wanted targets of a project file, or a provider that stands alone."""
    if not provider:
        return Project(path).select(wanted, overrides)
    if path or wanted:
        fix = "drop them, or set `provider` on a target"
        raise RenderError("a provider is built with no project file and no target", fix)
    own = Piece.read({"provider": provider}, TargetSettings)
    return [Target(provider, Composed([own], overrides=overrides.as_piece()), list(overrides.layers))]


class Project:
    def __init__(self, path: PathLike | None = None) -> None:
        given = Path(path or FILE_NAME)
        self.path = given / FILE_NAME if os.path.isdir(given) else given
        if self.path == Path(FILE_NAME) and not self.path.exists():
            fix = "start one with `render init`, or give -f FILE or --provider NAME"
            raise RenderError(f"there is no {FILE_NAME} here", fix)
        data, source = settings.load(read_text(self.path), str(self.path))
        settings.refuse_duplicates(source)
        folder = self.path.parent
        self._defaults = Piece.read({**data, "targets": {}}, ProjectSettings, source, (), folder)
        self.golden_root: Path = folder / cast(ProjectSettings, self._defaults.settings).golden
        self.lock_path = folder / lock.FILE_NAME
        targets = data.get("targets") or {"default": {}}
        if not isinstance(targets, dict):
            fix = "write a map from names to settings"
            raise RenderError(f"`targets` is {describe(targets)}", fix, source.position(("targets",)))
        self._targets = {
            name: Piece.read(own, TargetSettings, source, ("targets", name), folder) for name, own in targets.items()
        }
        self.names = list(self._targets)
        self._check_names()

    def select(self, wanted: Iterable[str], overrides: Overrides) -> list[Target]:
        chosen = list(dict.fromkeys(wanted)) or self.names
        for name in chosen:
            if name not in self._targets:
                raise RenderError(
                    f"there is no target `{name}`", suggest(name, self.names), self._defaults.position("targets")
                )
        given = overrides.as_piece()
        layers = [layer._replace(users=len(chosen)) for layer in overrides.layers]
        common = _layer(self._defaults, users=len(self.names))
        return [
            Target(
                name,
                Composed([self._targets[name]], self._defaults, given),
                [common, _layer(self._targets[name], users=1), *layers],
                self,
            )
            for name in chosen
        ]

    def _check_names(self) -> None:
        folded: dict[str, str] = {}
        for name, piece in self._targets.items():
            if not _TARGET_NAME.fullmatch(name):
                fix = "use letters, digits and . _ + -"
                raise RenderError(f"the target name {name!r} cannot name a folder", fix, piece.position())
            if folded.setdefault(name.lower(), name) != name:
                cause = f"the targets {folded[name.lower()]} and {name} differ only in case"
                raise RenderError(cause, "rename one", piece.position())
        for piece in (self._defaults, *self._targets.values()):
            if piece.settings.namespace and not names.is_valid(piece.settings.namespace, names.LABEL):
                raise RenderError(
                    "`namespace` is not a valid name", f"use {names.LABEL.wording}", piece.position("namespace")
                )


def _layer(piece: Piece, users: int) -> Layer:
    return Layer(mapping(piece.raw, "values"), piece.source, (*piece.path, "values"), piece, users)
