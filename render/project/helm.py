"""A Helm chart as a source, rendered by the user's own `helm template`."""

from __future__ import annotations

import base64
import json
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from render import settings
from render.errors import RenderError
from render.fields import Map, everything, string
from render.kube import stream
from render.kube.document import Document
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
_SHORTEST_SECRET = 4
_PLACE_IN_CHART = r"([\w./-]+\.(?:ya?ml|tpl|txt|json)\b(?::\d+)*)"


def render(
    chart: Path | str, source: SourceSettings, piece: Piece, context: Context
) -> tuple[list[Document], list[str]]:
    """The chart's objects, and notes. `chart` is a path, or else a name for helm to look up."""
    if context.downloader.offline and not isinstance(chart, Path):
        fix = "run without --offline, or `helm pull` the chart and name the file"
        raise RenderError(f"helm would download {shown(chart)}", fix)
    below, above = _values(source, piece, context)
    if source.values is None:
        context.has_reader = True
        context.values_read |= _keys_read(chart, context.values.data)
    paths = [piece.folder / name for name in source.values_files]
    flags = [
        ("namespace", context.namespace or "default"),
        ("repo", source.repo),
        ("version", source.version),
        ("kube-version", source.kube_version),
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
            censor=lambda complaint: _censored(complaint, [below, above], paths),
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


def _keys_read(chart: Path | str, values: Map) -> set[tuple[str, ...]]:
    """A chart reads no key that it never mentions. Where it cannot be searched, it may read any."""
    if not isinstance(chart, Path) or not chart.is_dir():
        return {()}
    defaults = files.peek(chart / "values.yaml") or b""
    known = {key.decode(errors="replace") for key in re.findall(rb"(?m)^([\w-]+):", defaults)} | {"global"}
    if unknown := values.keys() - known:
        paths = list(files.walk(chart, ("",)))
        text = "\n".join((files.peek(path) or b"").decode(errors="replace") for path in paths)
        if re.search(r"\.Values(?![.\w])", text) or any(path.suffix == ".tgz" for path in paths):
            return {()}
        known |= {key for key in unknown if re.search(rf"(?<![\w-]){re.escape(key)}(?![\w-])", text)}
    return {(key,) for key in known}


def _censored(complaint: str, values: list[Any], paths: list[Path]) -> str:
    """helm's error without the user's values, any of which may be a secret."""
    for path in paths:
        with suppress(RenderError):
            values += [data for data, _ in load_all(files.read_text(path), str(path), settings=True)]
    texts = {as_text(holder[key]) for holder, key in everything(values) if isinstance(holder[key], str | int | float)}
    texts -= {"true", "false"}
    forms = {form for text in texts for form in _forms_of(text) if len(form) >= _SHORTEST_SECRET}
    if not forms:
        return complaint
    any_value = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    pattern = rf"(?<![^\W_])(?:{any_value})(?![^\W_])"
    # The places in the chart stay, whatever they have in common with a value.
    return re.sub(
        rf"{_PLACE_IN_CHART}|{pattern}",
        lambda found: found[1] if found[1] and found[1] not in texts else "<hidden>",
        complaint,
    )


def _forms_of(text: str) -> Iterable[str]:
    """How a value may show in a message: whole, by the line, less YAML's syntax, quoted, or in base64."""
    yield from (text, json.dumps(text)[1:-1], base64.b64encode(text.encode(errors="replace")).decode())
    for line in text.splitlines():
        yield from (line.strip(), line.strip(" *&!|>%@`'\"{}[]"))
