"""What helm is to be asked for one source: which chart, with which flags and values."""

import re
from pathlib import Path

from msgspec import Struct

from render.errors import RenderError
from render.fields import Map, describe, dig, mapping
from render.options.sections import Item
from render.project import dependencies, values_files
from render.project.chart_store import Remote, Stored
from render.project.chart_text import description_of
from render.project.entries import SourceEntry
from render.project.file import Target
from render.project.run import Run
from render.project.values import Layer, Values
from render.system import programs
from render.system.download import shown


class Call(Struct, frozen=True):
    """All that one `helm template` depends on."""

    target: str
    name: str
    """Of the chart, for messages."""
    chart: Path
    release: str
    flags: list[str]
    values: Values
    own: list[Layer]
    """Those of its layers that are the source's, and not the target's."""
    is_remote: bool


def call_for(entry: SourceEntry, chart: Path | str, target: Target, run: Run) -> Call:
    source, is_remote = entry.settings, isinstance(chart, str)
    if isinstance(chart, str):
        name, chart = shown(Remote.of(source).location), stored_chart(entry, target, run).path
    else:
        name = programs.operand(chart).removeprefix("./")
        _require_version(chart, source.version)
        if target.project and target.project.todays and chart.is_dir():
            dependencies.supply(chart, run.chart_store, target.project.todays, target.project.resolve)
    namespace = source.namespace or target.settings.setting("namespace").value or "default"
    flags = [
        ("namespace", namespace),
        ("kube-version", source.kube_version or target.settings.setting("kubeVersion").value),
        *(("api-versions", version) for version in source.api_versions),
    ]
    own = [layer for part in entry.parts for layer in _layers_in(part, target, namespace, run)]
    given = [f"--{flag}={value}" for flag, value in flags if value]
    return Call(target.name, name, chart, source.release, given, _values(entry, own, target), own, is_remote)


def stored_chart(entry: SourceEntry, target: Target, run: Run) -> Stored:
    return run.chart_store.get(Remote.of(entry.settings), target.lock, target.vendor)


def _require_version(chart: Path, asked: str) -> None:
    """helm ignores the version that is asked of a local chart."""
    if re.fullmatch(r"v?[0-9]+\.[0-9]+\.[0-9]+\S*", asked):
        found = description_of(chart).version
        if found.removeprefix("v") != asked.removeprefix("v"):
            raise RenderError(f"the source asks for version {asked}, and {chart} is {found}", "correct one of them")


def _layers_in(part: Item, target: Target, namespace: str, run: Run) -> list[Layer]:
    section, layers = part.section, []
    for path in (section.folder / name for name in part.value.values_files):
        if values_files.is_template(path):
            layers += values_files.compute(path, target.scope(namespace))
        else:
            if path not in run.chart_values:
                run.chart_values[path] = values_files.read(path, as_helm_does=True)
            layers += run.chart_values[path]
    layers.append(Layer(mapping(part.raw("values")), section.source, (*section.path, *part.path, "values")))
    return [each._replace(section=section) for each in layers]


def _values(entry: SourceEntry, own: list[Layer], target: Target) -> Values:
    """Values rank by the place where they are written. Within one place, the target's override the source's."""
    given = [_below(each, entry.settings.values_key) for each in target.layers] if entry.gets_target_values else []
    ranks = {id(layer.section): rank for rank, layer in reversed(list(enumerate(target.layers)))}
    return Values(sorted([*own, *given], key=lambda layer: ranks.get(id(layer.section), len(target.layers))))


def _below(layer: Layer, values_key: str) -> Layer:
    if not values_key:
        return layer
    key = tuple(values_key.split("."))
    data: Map | None = dig(layer.data, *key)
    if not isinstance(data, dict | None):
        at = layer.source.position((*layer.path, *key)) if layer.source else None
        raise RenderError(f"`{values_key}` is {describe(data)}", "make it a map of the chart's values", at)
    decrypted = tuple((path[len(key) :], text) for path, text in layer.decrypted if path[: len(key)] == key)
    return layer._replace(data=data or {}, path=(*layer.path, *key), decrypted=decrypted)
