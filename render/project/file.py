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
from msgspec.structs import replace

from render.errors import Position, RenderError, suggest
from render.fields import mapping
from render.image import lock
from render.options.keys import ProjectSettings, TargetSettings
from render.options.sections import Composed, Folder, Item, Section
from render.project import values
from render.project.composition import Composition
from render.project.values import Layer
from render.system.files import PathLike

FILE_NAME = "render.yaml"
_TARGET_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)


class Overrides(NamedTuple):
    """What the caller lays over the project file."""

    sections: Sequence[Section] = ()
    assignments: Sequence[Layer] = ()

    def layers(self) -> list[Layer]:
        return [*(layer for section in self.sections for layer in _layers_in(section)), *self.assignments]

    def resolved_by(self, resolve: Callable[[Path, str], Path]) -> Overrides:
        moved = [replace(each, folder=Folder(each.folder.path, resolve)) for each in self.sections]
        return Overrides(moved, self.assignments)


def _layers_in(section: Section) -> list[Layer]:
    layers = []
    for index, name in enumerate(cast(TargetSettings, section.settings).values_files):
        with Item(name, section, ("valuesFiles", index)).blaming():
            layers.append(values.from_file(section.folder / name))
    layers.append(Layer(mapping(section.raw, "values"), section.source, (*section.path, "values")))
    return [each._replace(section=section) for each in layers]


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

    def is_shared(self, section: Section) -> bool:
        """Whether other targets may have this section of settings too."""
        return section is not self.settings.sections[-1] and self.project is not None and len(self.project.names) > 1


def choose(path: PathLike | None, wanted: list[str], overrides: Overrides) -> list[Target]:
    """The wanted targets of a project file; or, if the caller gives a provider or sources, one that stands alone."""
    given = Composed([Section.read({}, TargetSettings)], overrides=overrides.sections)
    provider = given.setting("provider").value
    if provider and (path or wanted):
        fix = "drop them, or set `provider` on a target"
        raise RenderError("a provider is built with no project file and no target", fix)
    if provider or (given.entries("sources") and not path and not wanted):
        return [Target(provider or "default", given, overrides.layers())]
    return Project(path).select(wanted, overrides)


class Project:
    def __init__(self, path: PathLike | None = None, resolve: Callable[[Path, str], Path] = operator.truediv) -> None:
        """`resolve` gives the file that a name means, from the folder where it is written."""
        self.resolve = resolve
        given = Path(path or FILE_NAME)
        self.path = given / FILE_NAME if os.path.isdir(given) else given
        if self.path == Path(FILE_NAME) and not self.path.exists():
            fix = "start one with `render init`, or give -f FILE, --source PATH or --provider NAME"
            raise RenderError(f"there is no {FILE_NAME} here", fix)
        self._composition = Composition(self.path, resolve)
        self._top = self._composition.defaults[-1]
        self.golden_root: Path = self.path.parent / cast(ProjectSettings, self._top.settings).golden
        self.lock_path = self.path.parent / lock.FILE_NAME
        self.names = list(self._composition.targets)
        self._sections = {name: self._composition.sections_of(name) for name in self.names}
        self._users = Counter(id(section) for name in self.names for section in self._with_defaults(name))
        self._layers: dict[int, list[Layer]] = {}
        self._check_names()

    def select(self, wanted: Iterable[str], overrides: Overrides) -> list[Target]:
        chosen = matching(wanted, self.names, self._top.position)
        layers = [layer._replace(users=len(chosen)) for layer in overrides.layers()]
        return [
            Target(
                name,
                Composed(self._sections[name], self._composition.targets[name].defaults, overrides.sections),
                [*(layer for section in self._with_defaults(name) for layer in self._layers_of(section)), *layers],
                self,
            )
            for name in chosen
        ]

    def _with_defaults(self, name: str) -> list[Section]:
        return [*self._composition.targets[name].defaults, *self._sections[name]]

    def _layers_of(self, section: Section) -> list[Layer]:
        if id(section) not in self._layers:
            self._layers[id(section)] = [each._replace(users=self._users[id(section)]) for each in _layers_in(section)]
        return self._layers[id(section)]

    def _check_names(self) -> None:
        folded: dict[str, str] = {}
        for name, (*_, section) in self._sections.items():
            if not _TARGET_NAME.fullmatch(name):
                fix = "use letters, digits and . _ + -"
                raise RenderError(f"the target name {name!r} cannot name a folder", fix, section.position())
            if folded.setdefault(name.lower(), name) != name:
                cause = f"the targets {folded[name.lower()]} and {name} differ only in case"
                raise RenderError(cause, "rename one", section.position())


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
