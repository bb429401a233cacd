"""The project file, render.yaml, and its targets."""

from __future__ import annotations

import operator
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from render.errors import Position, RenderError, suggest
from render.fields import mapping
from render.image import lock
from render.image.lock import LockFile
from render.options.keys import ProjectSettings, TargetSettings
from render.options.sections import Composed, Folder, Item, Section
from render.project import values_files
from render.project.composition import Composition
from render.project.entries import SourceEntry, entries_of
from render.project.values import Layer, Values
from render.project.values_files import Scope
from render.secrets.origins import Decrypted
from render.system.files import PathLike
from render.system.git import Checkout

FILE_NAME = "render.yaml"
_TARGET_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)


class Overrides(NamedTuple):
    """What the caller lays over the project file."""

    sections: Sequence[Section] = ()
    assignments: Sequence[Layer] = ()

    def resolved_by(self, resolve: Callable[[Path, str], Path]) -> Overrides:
        moved = [replace(each, folder=Folder(each.folder.path, resolve)) for each in self.sections]
        return Overrides(moved, self.assignments)


class _ValuesIn:
    """The values that one section gives. Its files are read when a target first needs them, since some need a key."""

    def __init__(self, section: Section, users: int) -> None:
        self._section, self._users = section, users
        self.files = cast(TargetSettings, section.settings).values_files
        self._read: dict[Path, list[Layer]] = {}

    def layers(self, scope: Scope | None) -> list[Layer]:
        """Without a scope, those of templates are left out."""
        section = self._section
        layers: list[Layer] = []
        for index, name in enumerate(self.files):
            with Item(name, section, ("valuesFiles", index)).blaming():
                path = section.folder / name
                if values_files.is_template(path):
                    layers += values_files.compute(path, scope) if scope else ()
                else:
                    layers += self._read.get(path) or self._read.setdefault(path, values_files.read(path))
        layers.append(Layer(mapping(section.raw, "values"), section.source, (*section.path, "values")))
        return [each._replace(section=section, users=self._users) for each in layers]


class Target(Struct, dict=True):
    name: str
    settings: Composed
    values_in: list[_ValuesIn]
    assignments: Sequence[Layer]
    project: Project | None = None

    @cached_property
    def layers(self) -> list[Layer]:
        """Its values, from the least specific to the most."""
        has_templates = any(values_files.is_template(Path(name)) for each in self.values_in for name in each.files)
        return self._layers(self.scope(self.settings.setting("namespace").value or "") if has_templates else None)

    def scope(self, namespace: str) -> Scope:
        return Scope(Values(self._layers(None)).data, self.name, namespace, self.folder)

    def _layers(self, scope: Scope | None) -> list[Layer]:
        return [*(layer for each in self.values_in for layer in each.layers(scope)), *self.assignments]

    @cached_property
    def decrypted(self) -> Decrypted:
        """What SOPS has decrypted for it. Each source adds its own when it is read."""
        return Decrypted(text for layer in self._layers(None) for _, text in layer.decrypted)

    @cached_property
    def sources(self) -> list[SourceEntry]:
        return entries_of(self.settings)

    @property
    def folder(self) -> Path:
        return self.project.path.parent if self.project else Path()

    @property
    def is_encrypted(self) -> bool:
        return bool(self.settings.setting("encrypt").value == "sops")

    @property
    def lock(self) -> LockFile | None:
        return self.project.lock if self.project else None

    @property
    def vendor(self) -> Path | None:
        return self.project.vendor if self.project else None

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
        return [
            Target(
                provider or "default", given, [_ValuesIn(each, 1) for each in overrides.sections], overrides.assignments
            )
        ]
    return Project(path).select(wanted, overrides)


class Project:
    def __init__(self, path: PathLike | None = None, then: Checkout | None = None) -> None:
        """`then` is the old revision that `path` is in, if it is in one."""
        self.resolve: Callable[[Path, str], Path] = then.resolve if then else operator.truediv
        """Gives the file that a name means, from the folder where it is written."""
        self.todays = then.todays if then else None
        given = Path(path or FILE_NAME)
        self.path = given / FILE_NAME if os.path.isdir(given) else given
        if self.path == Path(FILE_NAME) and not self.path.exists():
            fix = "start one with `render init`, or give -f FILE, --source PATH or --provider NAME"
            raise RenderError(f"there is no {FILE_NAME} here", fix)
        self._composition = Composition(self.path, self.resolve)
        self._top = self._composition.defaults[-1]
        self.golden_root: Path = self.path.parent / cast(ProjectSettings, self._top.settings).golden
        self.lock_path = self.path.parent / lock.FILE_NAME
        self.names = list(self._composition.targets)
        self._sections = {name: self._composition.sections_of(name) for name in self.names}
        self._users = Counter(id(section) for name in self.names for section in self._with_defaults(name))
        self._values_in: dict[int, _ValuesIn] = {}
        vendor = cast(ProjectSettings, self._top.settings).vendor
        self.vendor = self._top.folder / vendor if vendor else None
        self._check_names()

    @cached_property
    def lock(self) -> LockFile | None:
        return lock.read(self.lock_path)

    def select(self, wanted: Iterable[str], overrides: Overrides) -> list[Target]:
        chosen = matching(wanted, self.names, self._top.position)
        given = [_ValuesIn(each, len(chosen)) for each in overrides.sections]
        assignments = [each._replace(users=len(chosen)) for each in overrides.assignments]
        return [
            Target(
                name,
                Composed(self._sections[name], self._composition.targets[name].defaults, overrides.sections),
                [*map(self._values_of, self._with_defaults(name)), *given],
                assignments,
                self,
            )
            for name in chosen
        ]

    def _with_defaults(self, name: str) -> list[Section]:
        return [*self._composition.targets[name].defaults, *self._sections[name]]

    def _values_of(self, section: Section) -> _ValuesIn:
        if id(section) not in self._values_in:
            self._values_in[id(section)] = _ValuesIn(section, self._users[id(section)])
        return self._values_in[id(section)]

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
