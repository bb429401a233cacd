"""Which options each command takes. Its flags and its function's keywords both come from the class here.

An option is a key of render.yaml, in snake case. `config` names a file that holds more of them.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, get_origin

from msgspec import Struct, structs, to_builtins

from render import settings
from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, describe, dig, string
from render.options.keys import StepSettings, TargetSettings
from render.options.sections import Folder, Section
from render.protect.settings import Protect
from render.system.files import PathLike, read_text
from render.yamlio.scalars import plain
from render.yamlio.source import Source
from render.yamlio.split import load_all

Names = str | Iterable[str]
Entry = PathLike | Mapping[str, Any]
ProtectEntries = str | Mapping[str, Any] | Protect | Iterable[str | Mapping[str, Any] | Protect]


Waivers = str | Mapping[str, str] | Iterable[str | Mapping[str, str]]


class MatrixOptions(TypedDict, total=False):
    config: PathLike
    namespace: str
    apps: Sequence[Mapping[str, Any]]
    profile: str
    feature_set: str
    feature_gates: Names


class AuditOptions(MatrixOptions, total=False):
    existing: PathLike | Iterable[PathLike]
    waive: Waivers


class CheckOptions(AuditOptions, total=False):
    deny: Names
    kube_version: str
    network_policy: bool
    mirrors: Mapping[str, str]
    image_fields: Names


class InjectOptions(CheckOptions, total=False):
    keep_going: bool
    bundle: PathLike
    images: Mapping[str, str]


class _WhatValuesReach(TypedDict, total=False):
    config: PathLike
    sources: Entry | Iterable[Entry]
    values: Mapping[str, Any]
    values_files: PathLike | Iterable[PathLike]
    patches: Entry | Iterable[Entry]
    namespace: str
    bundle: PathLike
    kube_version: str


class ValuesOptions(_WhatValuesReach, total=False):
    provider: str


class LockOptions(_WhatValuesReach, total=False):
    protect: ProtectEntries
    existing: PathLike | Iterable[PathLike]
    keep_going: bool
    network_policy: bool
    apps: Sequence[Mapping[str, Any]]
    waive: Waivers
    images: Mapping[str, str]
    image_fields: Names
    mirrors: Mapping[str, str]


class _WholeBuild(LockOptions, total=False):
    create_namespace: bool
    cluster_scoped: Names
    deny: Names
    profile: str
    feature_set: str
    feature_gates: Names


class BuildOptions(_WholeBuild, total=False):
    provider: str


class CompareOptions(_WholeBuild, total=False):
    mask: Names


def read(taken: type, given: Mapping[str, Any]) -> list[Section]:
    """The settings in `config`, and then the other options. One that is None or empty counts as not given."""
    for name in given.keys() - taken.__annotations__.keys():
        raise RenderError(f"there is no option `{name}` here", suggest(name, taken.__annotations__))
    kind = TargetSettings if "sources" in taken.__annotations__ else StepSettings
    options = dict(given)
    sections = [_from_file(config, kind)] if (config := options.pop("config", None)) else []
    return [*sections, section(kind, **options)]


def section(kind: type[StepSettings], **options: Any) -> Section:
    written = {}
    for field in structs.fields(kind):
        value = options.get(field.name)
        if type(value) in (int, float):  # Python has already made 1.3 of 1.30.
            raise RenderError(f"`{field.name}` is {describe(value)}", "pass it as a string")
        if get_origin(field.type) is list and value is not None:
            is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
            items = [value] if is_one else value
            value = [to_builtins(each) if isinstance(each, Struct) else each for each in items]
        if value or value is False:
            written[field.encode_name] = plain(value)
    return Section.read(written, kind)


def _from_file(path: PathLike, kind: type[StepSettings]) -> Section:
    """A map of settings, a bare list of `protect` entries, or a KRM function's config."""
    file, folder = str(path), Folder(Path(str(path)).parent)
    data, source = next(load_all(read_text(file), file, settings=True), ({}, Source("", file)))
    settings.refuse_duplicates(source)
    if isinstance(data, list):
        return Section.read({"protect": data}, kind, _ListOfEntries(source.text, file, source.line), (), folder)
    prefix: FieldPath = ("spec",) if string(data, "kind") else ()
    return Section.read(dig(data, *prefix), kind, source, prefix, folder)


class _ListOfEntries(Source):
    """A file that holds only what would stand under `protect`."""

    def position(self, path: FieldPath = ()) -> Position:
        return super().position(path[1:])
