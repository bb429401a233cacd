"""The project file, render.yaml."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from render import settings
from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, Map, describe, dig, mapping, sequence
from render.kube import names
from render.project.sources import SourceSettings
from render.project.values import Layer
from render.protect.settings import Protect
from render.system import folders
from render.system.files import PathLike, read_text
from render.transform.patches import PatchSettings
from render.yamlio.source import Source

FILE_NAME = "render.yaml"
_PROJECT_KEY = re.compile(rb"^(targets|sources|provider):", re.MULTILINE)
_TARGET_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)
_LISTS: dict[str, type[settings.Settings]] = {"sources": SourceSettings, "protect": Protect, "patches": PatchSettings}


class TargetSettings(settings.Settings):
    """What one target is made from. At the top of the file, each key is the default for every target."""

    bundle: str | None = None
    provider: str | None = None
    sources: list[str | SourceSettings] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    namespace: str = ""
    patches: list[str | PatchSettings] = field(default_factory=list)
    protect: list[str | Protect] = field(default_factory=list)
    images: dict[str, str] = field(default_factory=dict)
    mirrors: dict[str, str] = field(default_factory=dict)
    waive: list[str] = field(default_factory=list)
    mask: list[str] = field(default_factory=list)


class ProjectSettings(TargetSettings):
    """A manifest-render project."""

    targets: dict[str, TargetSettings | None] = field(default_factory=dict)
    golden: str = "golden"


class Overrides(NamedTuple):
    """What the caller lays over the project file."""

    bundle: PathLike | None = None
    layers: Sequence[Layer] = ()
    waive: Sequence[str] = ()
    mask: Sequence[str] = ()


class Target(Struct):
    name: str
    settings: TargetSettings
    folder: Path
    bundle: Path | None
    layers: list[Layer]
    shared_layers: list[Layer]
    """The layers that other targets get too, and that may hold values meant for those."""
    extra_waivers: Sequence[str] = ()
    golden_root: Path | None = None
    source: Source | None = None
    own: Map = field(default_factory=dict)
    inherited: Map = field(default_factory=dict)

    def raw(self, *path: str | int) -> Any:
        """A setting as the YAML reader gave it."""
        return dig(self.own if path[0] in self.own else self.inherited, *path)

    def position(self, *path: str | int) -> Position | None:
        own = not path or path[0] in self.own or path[0] not in self.inherited
        return self.source.position(("targets", self.name, *path) if own else path) if self.source else None

    @contextmanager
    def blaming(self, *path: str | int) -> Iterator[None]:
        """An error that knows no position of its own is blamed on this setting."""
        try:
            yield
        except RenderError as error:
            raise error.located(error.at or self.position(*path)) from None

    def unshared_value_keys(self) -> set[str]:
        unshared = (layer for layer in self.layers if not any(layer is each for each in self.shared_layers))
        return {key for layer in unshared for key in layer.data}


def choose(
    path: PathLike | None, provider: str | None, wanted: list[str], overrides: Overrides
) -> tuple[list[Target], list[str]]:
    """The wanted targets and the names of all, from a project file or for a provider that stands alone."""
    if not provider:
        project = Project(path)
        return project.select(wanted, overrides), project.names
    if path or wanted:
        raise RenderError(
            "a provider is built with no project file and no target", "drop them, or set `provider` on a target"
        )
    bundle = Path(overrides.bundle) if overrides.bundle else None
    config = TargetSettings(provider=provider)
    return [Target(provider, config, Path(), bundle, list(overrides.layers), [], overrides.waive)], [provider]


class Project:
    def __init__(self, path: PathLike | None = None) -> None:
        given = Path(path or FILE_NAME)
        self.path = given / FILE_NAME if os.path.isdir(given) else given
        if self.path == Path(FILE_NAME) and not self.path.exists():
            raise RenderError(
                f"there is no {FILE_NAME} here", "start one with `render init`, or give -f FILE or --provider NAME"
            )
        data, self._source = settings.load(read_text(self.path), str(self.path))
        settings.refuse_duplicates(self._source)
        self._defaults = {key: value for key, value in data.items() if key not in ("targets", "golden")}
        self._shared = self._convert({**data, "targets": {}}, ProjectSettings, ())
        self.golden_root: Path = self.path.parent / self._shared.golden
        targets = data.get("targets") or {"default": {}}
        if not isinstance(targets, dict):
            raise RenderError(
                f"`targets` is {describe(targets)}",
                "write a map from names to settings",
                self._source.position(("targets",)),
            )
        self._targets: dict[str, Map] = {name: ({} if own is None else own) for name, own in targets.items()}
        self._settings = {
            name: self._convert(own, TargetSettings, ("targets", name)) for name, own in self._targets.items()
        }
        self._check_names()

    @property
    def names(self) -> list[str]:
        return list(self._targets)

    def has_neighbours(self) -> bool:
        """Whether another project file stands beside this one, and so may own some of the golden folders."""
        others = (path for path in self.path.parent.glob("*.y*ml") if path.name != self.path.name)
        return any(_PROJECT_KEY.search(folders.read(path.parent, path.name) or b"") for path in others)

    def select(self, wanted: Iterable[str], overrides: Overrides) -> list[Target]:
        chosen = list(dict.fromkeys(wanted)) or self.names
        for name in chosen:
            if name not in self._targets:
                raise RenderError(
                    f"there is no target `{name}`", suggest(name, self.names), self._source.position(("targets",))
                )
        return [self._target(name, overrides, several=len(chosen) > 1) for name in chosen]

    def _convert(self, data: Any, kind: Any, path: FieldPath) -> Any:
        for key, item_kind in _LISTS.items():  # One by one, so that an error names its own line.
            for index, item in enumerate(sequence(data, key)):
                if isinstance(item, dict):
                    settings.convert(item, item_kind, settings.within(self._source.position, *path, key, index))
        if isinstance(data, dict) and isinstance(data.get("values"), dict):
            data = {**data, "values": {}}  # Values are read from the layers, with their spelling.
        converted = settings.convert(data, kind, settings.within(self._source.position, *path))
        if converted.namespace and not names.is_valid(converted.namespace, names.LABEL):
            raise RenderError(
                "`namespace` is not a valid name",
                f"use {names.LABEL.wording}",
                self._source.position((*path, "namespace")),
            )
        return converted

    def _check_names(self) -> None:
        folded: dict[str, str] = {}
        for name in self._targets:
            if not _TARGET_NAME.fullmatch(name):
                cause, fix = (f"the target name {name!r} cannot name a folder", "use letters, digits and . _ + -")
            elif folded.setdefault(name.lower(), name) != name:
                cause, fix = (f"the targets {folded[name.lower()]} and {name} differ only in case", "rename one")
            else:
                continue
            raise RenderError(cause, fix, self._source.position(("targets", name)))

    def _target(self, name: str, overrides: Overrides, several: bool) -> Target:
        own, folder = self._targets[name], self.path.parent
        chosen = {
            key: getattr(self._settings[name] if key in own else self._shared, key)
            for key in TargetSettings.__struct_fields__
        }
        merged = TargetSettings(**chosen)
        merged.mask = [*merged.mask, *overrides.mask]
        named = folder / merged.bundle if merged.bundle else None
        common = Layer(mapping(self._defaults, "values"), self._source, ("values",))
        layers = [common, Layer(mapping(own, "values"), self._source, ("targets", name, "values")), *overrides.layers]
        shared = [common] * (len(self._targets) > 1) + list(overrides.layers) * several
        return Target(
            name=name,
            settings=merged,
            folder=folder,
            bundle=Path(overrides.bundle) if overrides.bundle else named,
            layers=layers,
            shared_layers=shared,
            extra_waivers=overrides.waive,
            golden_root=self.golden_root,
            source=self._source,
            own=own,
            inherited=self._defaults,
        )
