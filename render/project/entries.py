"""A target's sources. An entry that repeats a `name` changes the earlier one, by the same rules as `extends`."""

import os
import re
from pathlib import Path

from msgspec import Struct, structs

from render.errors import RenderError, suggest
from render.options.keys import SOURCE_KINDS, SourceSettings
from render.options.sections import Composed, Folder, Item
from render.system.download import is_url


class SourceEntry(Struct, frozen=True):
    settings: SourceSettings
    """Without `values` and `valuesFiles`, which rank by where each of the `parts` is written."""
    parts: list[Item]

    @property
    def item(self) -> Item:
        """The part that says where the objects come from."""
        whole = [each for each in self.parts if any(getattr(each.value, key) for key in SOURCE_KINDS)]
        return whole[-1]

    @property
    def folder(self) -> Folder:
        return self.item.section.folder

    @property
    def chart(self) -> Path | str:
        """A path, or a name for helm to look up. Empty for a source that is no chart."""
        source, folder = self.settings, self.folder
        if source.helm:
            return folder / source.helm if not source.repo and os.path.exists(folder / source.helm) else source.helm
        return folder / source.path if source.path and os.path.isfile(folder / source.path / "Chart.yaml") else ""

    @property
    def gets_target_values(self) -> bool:
        """A later part that adds `values` does not cut a chart off from the target's."""
        return bool(self.settings.values_key) or self.parts[0].value.values is None

    @property
    def name(self) -> str:
        """Its own; or else one from its release, or from the last word of where it comes from."""
        source = self.settings
        place = (source.helm or source.kustomize or source.path or source.url).partition("*")[0].partition("?")[0]
        word = re.sub(
            r"(?:-v?[0-9]+\.[0-9]+.*)?(?:\.(?:ya?ml|json|j2|tgz))*$|[:@].*",
            "",
            place.rstrip("/").rpartition("/")[2],
            count=1,
        )
        return source.name or source.release or re.sub(r"[^a-z0-9]+", "-", word.lower()).strip("-") or "manifests"


def entries_of(config: Composed) -> list[SourceEntry]:
    by_name: dict[object, list[Item]] = {}
    for number, item in enumerate(config.entries("sources")):
        source = _as_source(item.value)
        if source.name and source.name not in by_name and not any(getattr(source, key) for key in SOURCE_KINDS):
            known = [name for name in by_name if isinstance(name, str)]
            fix = suggest(source.name, known) if known else "write the whole source in a base that this extends"
            raise RenderError(f"no earlier source is named `{source.name}`", fix, item.position())
        by_name.setdefault(source.name or number, []).append(item._replace(value=source))
    entries = [SourceEntry(_merged(parts), parts) for parts in by_name.values()]
    return [each for each in entries if each.settings.enabled]


def _as_source(entry: str | SourceSettings) -> SourceSettings:
    if isinstance(entry, str):
        return SourceSettings(url=entry) if is_url(entry) else SourceSettings(path=entry)
    return entry


def _merged(parts: list[Item]) -> SourceSettings:
    merged: SourceSettings = parts[0].value
    for part in parts[1:]:
        written = {
            each.name: getattr(part.value, each.name)
            for each in structs.fields(merged)
            if each.encode_name in part.raw()
        }
        if any(written.get(key) for key in SOURCE_KINDS):
            written = dict.fromkeys((*SOURCE_KINDS, "sha256"), "") | written
        added = {"api_versions": merged.api_versions + part.value.api_versions}
        with part.blaming():
            merged = structs.replace(merged, **written | added)
    with parts[-1].blaming():
        merged.require_whole()
    return merged
