"""The project file, render.yaml, and its targets."""

from __future__ import annotations

import operator
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct

from render.errors import Position, RenderError, suggest
from render.fields import mapping
from render.image import lock
from render.kube import names
from render.patterns import lazy
from render.project import values
from render.project.composition import Composition
from render.project.pieces import Composed, Item, Piece
from render.project.settings import ProjectSettings, TargetSettings
from render.project.values import Layer
from render.system.files import PathLike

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
    def __init__(self, path: PathLike | None = None, resolve: Callable[[Path, str], Path] = operator.truediv) -> None:
        """`resolve` gives the file that a name means, from the folder where it is written."""
        self.resolve = resolve
        given = Path(path or FILE_NAME)
        self.path = given / FILE_NAME if os.path.isdir(given) else given
        if self.path == Path(FILE_NAME) and not self.path.exists():
            fix = "start one with `render init`, or give -f FILE or --provider NAME"
            raise RenderError(f"there is no {FILE_NAME} here", fix)
        self._composition = Composition(self.path, resolve)
        self._top = self._composition.defaults[-1]
        self.golden_root: Path = self.path.parent / cast(ProjectSettings, self._top.settings).golden
        self.lock_path = self.path.parent / lock.FILE_NAME
        self.names = list(self._composition.targets)
        self._pieces = {name: self._composition.pieces_of(name) for name in self.names}
        self._users = Counter(id(piece) for name in self.names for piece in self._with_defaults(name))
        self._layers: dict[int, list[Layer]] = {}
        self._check_names()

    def select(self, wanted: Iterable[str], overrides: Overrides) -> list[Target]:
        chosen = matching(wanted, self.names, self._top.position)
        given = overrides.as_piece()
        layers = [layer._replace(users=len(chosen)) for layer in overrides.layers]
        return [
            Target(
                name,
                Composed(self._pieces[name], self._composition.targets[name].defaults, given),
                [*(layer for piece in self._with_defaults(name) for layer in self._layers_of(piece)), *layers],
                self,
            )
            for name in chosen
        ]

    def _with_defaults(self, name: str) -> list[Piece]:
        return [*self._composition.targets[name].defaults, *self._pieces[name]]

    def _layers_of(self, piece: Piece) -> list[Layer]:
        if id(piece) not in self._layers:
            layers = []
            for index, name in enumerate(cast(TargetSettings, piece.settings).values_files):
                with Item(name, piece, ("valuesFiles", index)).blaming():
                    layers.append(values.from_file(piece.folder / name))
            layers.append(Layer(mapping(piece.raw, "values"), piece.source, (*piece.path, "values")))
            self._layers[id(piece)] = [each._replace(piece=piece, users=self._users[id(piece)]) for each in layers]
        return self._layers[id(piece)]

    def _check_names(self) -> None:
        folded: dict[str, str] = {}
        for name, (*_, piece) in self._pieces.items():
            if not _TARGET_NAME.fullmatch(name):
                fix = "use letters, digits and . _ + -"
                raise RenderError(f"the target name {name!r} cannot name a folder", fix, piece.position())
            if folded.setdefault(name.lower(), name) != name:
                cause = f"the targets {folded[name.lower()]} and {name} differ only in case"
                raise RenderError(cause, "rename one", piece.position())
        for piece in (each for name in self.names for each in self._with_defaults(name)):
            if piece.settings.namespace and not names.is_valid(piece.settings.namespace, names.LABEL):
                raise RenderError(
                    "`namespace` is not a valid name", f"use {names.LABEL.wording}", piece.position("namespace")
                )


def matching(wanted: Iterable[str], known: list[str], locate: Callable[[str], Position | None]) -> list[str]:
    """The targets that some names and patterns stand for. With none, all."""
    chosen: dict[str, None] = {}
    for pattern in wanted:
        if not (found := [name for name in known if fnmatchcase(name, pattern)]):
            raise RenderError(f"there is no target `{pattern}`", suggest(pattern, known), locate("targets"))
        chosen |= dict.fromkeys(found)
    return list(chosen) or known


def only(targets: list[Target]) -> Target:
    if len(targets) > 1:
        raise RenderError(f"{len(targets)} targets are meant", f"name one, such as {targets[0].name}")
    return targets[0]
