"""Reading a project file with those that it includes, and finding the sections of settings that make each target."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from render import settings
from render.errors import RenderError, suggest
from render.fields import FieldPath, describe
from render.limits import MAX_DEPTH
from render.options.keys import ProjectSettings, TargetSettings
from render.options.sections import Folder, Section
from render.system.files import read_text
from render.yamlio.source import Source

_FOR_ANCHORS = "x-"


class Named(Struct, frozen=True):
    """A target or a base."""

    section: Section
    defaults: list[Section]
    """The tops of the files that hold for it, the most specific last."""


class Composition:
    def __init__(self, path: Path, resolve: Callable[[Path, str], Path]) -> None:
        self._resolve = resolve
        self.targets: dict[str, Named] = {}
        self.bases: dict[str, Named] = {}
        self._read: dict[str, list[Section]] = {}
        self._chains: dict[str, list[Section]] = {}
        self.defaults = self._include(path, ())
        if not self.targets:
            top = self.defaults[-1]
            self.targets["default"] = Named(Section.read({}, TargetSettings, top.source, (), top.folder), self.defaults)
        for name in self.bases:  # A mistake counts even in a base that nothing uses.
            self._chain(name, ())

    def _include(self, path: Path, way: tuple[str, ...]) -> list[Section]:
        """Returns the defaults that a file gives to the one that includes it. One with targets keeps its own."""
        real = os.path.realpath(path)
        if real in way:
            raise RenderError(f"{path} includes itself", "remove one of the `include` entries on the way")
        if len(way) > MAX_DEPTH:
            raise RenderError(f"{path} is included deeper than the limit of {MAX_DEPTH} files", "include it directly")
        if real in self._read:
            return self._read[real]
        data, source = settings.load(read_text(path), str(path))
        settings.refuse_duplicates(source)
        folder = Folder(path.parent, self._resolve)
        top = Section.read({**_without_anchors(data), "targets": {}, "bases": {}}, ProjectSettings, source, (), folder)
        for key in ("golden", "vendor"):
            if way and key in data:
                raise RenderError(f"`{key}` is in an included file", "move it to the project file", top.position(key))

        own: list[Section] = []
        first = len(self.targets)
        for included in _included(top):
            own += [each for each in self._include(included, (*way, real)) if not _is_among(each, own)]
        own.append(top)
        has_targets = bool(data.get("targets"))
        for field, found in (("bases", self.bases), ("targets", self.targets)):
            for name, section in _sections(data.get(field), source, (field,), folder).items():
                if name in found:
                    cause = f"`{name}` is already among the {field}, at {found[name].section.position()}"
                    raise RenderError(cause, "rename one", section.position())
                found[name] = Named(section, [])
        is_the_project_file = not way
        if has_targets or is_the_project_file:
            its_targets = list(self.targets.values())[first:]
            for target in its_targets:
                target.defaults[:0] = [each for each in own if not _is_among(each, target.defaults)]
        self._read[real] = [] if has_targets and not is_the_project_file else own
        return self._read[real]

    def sections_of(self, name: str) -> list[Section]:
        """A target's bases, each after its own and only once, and then the target."""
        target = self.targets[name]
        says = next((each for each in (target.section, *reversed(target.defaults)) if "extends" in each.raw), None)
        return [*(self._bases_of(says, ()) if says else ()), target.section]

    def _bases_of(self, section: Section, way: tuple[str, ...]) -> list[Section]:
        assert isinstance(section.settings, TargetSettings)
        extends = section.settings.extends
        found: dict[int, Section] = {}
        names = [extends] if isinstance(extends, str) else extends
        for name in names:
            if name not in self.bases:
                fix = "a target cannot be extended; move what they share to a base" if name in self.targets else ""
                raise RenderError(
                    f"there is no base `{name}`", fix or suggest(name, self.bases), section.position("extends")
                )
            if len(way) > MAX_DEPTH:
                cause = f"the bases extend deeper than the limit of {MAX_DEPTH}"
                raise RenderError(cause, "merge some of them", section.position("extends"))
            if name in way:
                cause = f"the bases extend one another: {' -> '.join((*way, name))}"
                raise RenderError(cause, "remove one of these `extends`", section.position("extends"))
            found |= {id(each): each for each in self._chain(name, way)}
        return list(found.values())

    def _chain(self, name: str, way: tuple[str, ...]) -> list[Section]:
        if name not in self._chains:
            section = self.bases[name].section
            self._chains[name] = [*self._bases_of(section, (*way, name)), section]
        return self._chains[name]


def _is_among(section: Section, sections: list[Section]) -> bool:
    return any(section is each for each in sections)


def _without_anchors(data: Any) -> Any:
    return (
        {key: value for key, value in data.items() if not key.startswith(_FOR_ANCHORS)}
        if isinstance(data, dict)
        else data
    )


def _sections(data: Any, source: Source, path: FieldPath, folder: Folder) -> dict[str, Section]:
    if data and not isinstance(data, dict):
        raise RenderError(
            f"`{path[0]}` is {describe(data)}", "write a map from names to settings", source.position(path)
        )
    return {
        name: Section.read(_without_anchors(own), TargetSettings, source, (*path, name), folder)
        for name, own in (data or {}).items()
    }


def _included(top: Section) -> list[Path]:
    assert isinstance(top.settings, ProjectSettings)
    paths = []
    for index, name in enumerate(top.settings.include):
        found = [top.folder / name]
        if "*" in name:
            found = [each for each in top.folder.glob(name) if top.source and str(each) != top.source.file]
        if not found or not all(map(os.path.isfile, found)):
            raise RenderError(f"there is no file {name} to include", "check the path", top.position("include", index))
        paths += found
    return paths
