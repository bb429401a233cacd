"""A Helm chart as a source, rendered by the user's own `helm template`."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from render import settings
from render.errors import RenderError
from render.fields import Map, string
from render.kube import stream
from render.kube.document import Document
from render.project.censor import censored
from render.project.chart_text import ChartText
from render.project.context import Context
from render.project.pieces import Piece
from render.project.settings import SourceSettings
from render.project.values import Values
from render.system import files, programs
from render.system.download import shown
from render.yamlio.scalars import as_text, plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump

_HOOKS_OF_AN_INSTALL = {"pre-install", "post-install", "pre-upgrade", "post-upgrade", "crd-install"}
_NO_CLUSTER = {"KUBECONFIG": os.devnull, "HELM_KUBECONTEXT": None, "HELM_NAMESPACE": None}


def render(
    chart: Path | str, source: SourceSettings, piece: Piece, context: Context
) -> tuple[list[Document], list[str]]:
    """The chart's objects, and notes. `chart` is a path, or else a name for helm to look up."""
    if context.downloader.offline and not isinstance(chart, Path):
        fix = "run without --offline, or `helm pull` the chart and name the file"
        raise RenderError(f"helm would download {shown(chart)}", fix)
    below, above = _values(source, piece, context)
    paths = [piece.folder / name for name in source.values_files]
    text_of_chart = ChartText(chart)
    if source.values is None:
        context.has_reader = True
        context.values_read |= text_of_chart.reads(context.values.data)
    for own in (source.values or {}, *_read_values(paths)):
        text_of_chart.refuse_misspellings(own)
    flags = [
        ("namespace", context.namespace or "default"),
        ("repo", source.repo),
        ("version", source.version),
        ("kube-version", source.kube_version or context.target.settings.setting("kubeVersion").value),
        *(("api-versions", version) for version in source.api_versions),
    ]
    name = programs.operand(chart) if isinstance(chart, Path) else chart
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as lowest:
        lowest.write(dump(plain(below)))
        lowest.flush()
        flags += [("values", path) for path in (lowest.name, *map(programs.operand, paths), "-")]
        text = programs.run(
            "helm", "template", "--include-crds", "--skip-tests",
            *(f"--{flag}={value}" for flag, value in flags if value),
            "--", source.release or _name_of(chart), name,
            stdin=dump(plain(above)),
            environment=_NO_CLUSTER,
            censor=lambda complaint: censored(complaint, [below, above, *_read_values(paths)]),
        )  # fmt: skip
    return _for_install(stream.parse(text, f"{shown(name).removeprefix('./')} (helm template)"))


def _values(source: SourceSettings, piece: Piece, context: Context) -> tuple[Map, Map]:
    """The values that the source's `valuesFiles` override, and those that override them.

    The files are as specific as the place where the source is written. Values written in that place override them.
    """
    if source.values is not None:
        return {}, source.values
    layers = context.values.layers
    own = next((index for index, layer in enumerate(layers) if layer.piece is piece), 0)
    return Values(layers[:own]).data, Values(layers[own:]).data


def _name_of(chart: Path | str) -> str:
    if not isinstance(chart, Path):
        return re.sub(r"(-v?\d+\.\d+.*)?\.tgz$|[:@].*", "", chart.partition("?")[0].rpartition("/")[2]).lower()
    if chart.is_dir():
        text = files.read_text(chart / "Chart.yaml")
    else:
        text = programs.run("helm", "show", "chart", "--", programs.operand(chart), environment=_NO_CLUSTER)
    described, _ = settings.load(text, str(chart / "Chart.yaml"))
    return as_text(described.get("name") or chart.name).lower()


def _for_install(documents: list[Document]) -> tuple[list[Document], list[str]]:
    """Applied with the rest, a hook for uninstalling would run at once."""
    kept, notes = [], []
    for document in documents:
        hooks = string(document.annotations, "helm.sh/hook")
        if hooks and _HOOKS_OF_AN_INSTALL.isdisjoint(hooks.lower().replace(",", " ").split()):
            notes.append(f"{document} is left out, since Helm runs it only on {hooks}")
        else:
            kept.append(document)
    return kept, notes


def _read_values(paths: list[Path]) -> Iterator[Map]:
    """What a file holds that cannot be read, helm says."""
    for path in paths:
        with suppress(RenderError):
            found = load_all(files.read_text(path), str(path), settings=True)
            yield from (data for data, _ in found if isinstance(data, dict))
