"""Reading what a target names: files, folders, templates, URLs, Helm charts, kustomizations and patches."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import field

from render.errors import Position, RenderError
from render.kube import stream
from render.kube.document import Document
from render.project.context import Context
from render.settings import Settings
from render.system import files, programs
from render.system.download import is_url, shown
from render.transform.patches import Patch, PatchSettings
from render.yamlio.scalars import plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class SourceSettings(Settings):
    """One of `path`, `url`, `helm` and `kustomize`, with its settings."""

    path: str = ""
    url: str = ""
    sha256: str = ""
    kustomize: str = ""
    helm: str = ""
    release: str = ""
    repo: str = ""
    version: str = ""
    values: dict[str, Any] | None = None
    """The chart's values. Without this key, it gets the target's."""
    values_files: list[str] = field(default_factory=list)
    api_versions: list[str] = field(default_factory=list)
    kube_version: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.path, self.url, self.kustomize, self.helm))) != 1:
            raise RenderError("a source needs one of `path`, `url`, `helm` and `kustomize`", "give exactly one")
        if bool(self.url) != bool(self.sha256):
            raise RenderError("`url` and `sha256` go together", "give both, so that the build cannot change unseen")
        for_helm = (
            self.release,
            self.repo,
            self.version,
            self.values,
            self.values_files,
            self.api_versions,
            self.kube_version,
        )
        if any(for_helm) and not self.helm:
            raise RenderError("this source has settings for a chart, but no `helm`", "name the chart under `helm`")


class Loaded(NamedTuple):
    documents: list[Document]
    origin: Literal["template", "plain", "helm"]


def load(source: str | SourceSettings, context: Context) -> Iterator[Loaded]:
    if isinstance(source, str):
        source = SourceSettings(url=source) if is_url(source) else SourceSettings(path=source)
    if source.url:
        yield Loaded(stream.parse(context.downloader.text(source.url, source.sha256), shown(source.url)), "plain")
    elif source.helm:
        local = context.folder / source.helm
        yield _helm(_operand(local) if local.exists() and not source.repo else source.helm, source, context)
    elif source.kustomize:
        yield _kustomize(context.folder / source.kustomize)
    elif "*" in source.path:
        import glob

        if not (matches := sorted(glob.glob(source.path, root_dir=context.folder, recursive=True))):
            raise RenderError(f"no file matches {source.path}", "check the pattern")
        for match in matches:
            yield from _path(context.folder / match, source, context)
    else:
        yield from _path(context.folder / source.path, source, context)


def _path(path: Path, source: SourceSettings, context: Context) -> Iterator[Loaded]:
    if not os.path.isdir(path):
        yield _file(path, path.parent, context, skip_others=False)
    elif (path / "Chart.yaml").is_file():
        yield _helm(_operand(path), source, context)
    elif any((path / name).is_file() for name in _KUSTOMIZATIONS):
        yield _kustomize(path)
    else:
        found = files.walk(path, (*files.MANIFEST_SUFFIXES, ".j2"), context.generated)
        if not (wanted := [each for each in found if not any(part[0] == "_" for part in each.relative_to(path).parts)]):
            raise RenderError(f"{path} holds no manifests", "add *.yaml or *.j2 files, or drop the source")
        for each in wanted:
            yield _file(each, path, context, skip_others=True)


def _file(path: Path, root: Path, context: Context, skip_others: bool) -> Loaded:
    if path.suffix == ".j2":
        return Loaded(context.render(path, root=root), "template")
    return Loaded(stream.parse(files.read_text(path), str(path), skip_others=skip_others), "plain")


def _operand(path: Path) -> str:
    """A path that a program cannot take for a flag, or for a chart in a repository."""
    return str(path) if path.is_absolute() else f"./{path}"


def _kustomize(folder: Path) -> Loaded:
    return Loaded(
        stream.parse(programs.run("kustomize", "build", _operand(folder)), f"{folder} (kustomize build)"), "plain"
    )


def _helm(chart: str, source: SourceSettings, context: Context) -> Loaded:
    if context.downloader.offline and not Path(chart).exists():
        raise RenderError(
            f"helm would download {shown(chart)}", "run without --offline, or `helm pull` the chart and name the file"
        )
    flags = [
        ("namespace", context.namespace),
        ("repo", source.repo),
        ("version", source.version),
        ("kube-version", source.kube_version),
        *(("api-versions", version) for version in source.api_versions),
        *(("values", _operand(context.folder / file)) for file in source.values_files),
        ("values", "-"),
    ]
    release = source.release or Path(chart).absolute().name.removesuffix(".tgz").partition(":")[0].lower()
    arguments = [f"--{name}={value}" for name, value in flags if value]
    values = dump(plain(context.values.data if source.values is None else source.values))
    text = programs.run(
        "helm", "template", "--include-crds", "--skip-tests", *arguments, "--", release, chart, stdin=values
    )
    return Loaded(stream.parse(text, f"{shown(chart).removeprefix('./')} (helm template)"), "helm")


def load_patches(
    entry: str | PatchSettings, inline: object, where: Callable[[], Position | None], context: Context
) -> list[Patch]:
    """The patches of one entry. `inline` is its `patch` as the project file has it."""
    entry = PatchSettings(path=entry) if isinstance(entry, str) else entry
    if bool(entry.path) == (inline is not None):
        raise RenderError("a patch needs one of `path` and `patch`", "give exactly one")
    path = context.folder / entry.path
    if path.suffix == ".j2":  # A template may well decide to write no patch.
        output = context.expand(path)
        return [Patch(body, entry, source.position) for body, source in load_all(output.text, str(path), slots=output)]
    if entry.path:
        found = [Patch(body, entry, source.position) for body, source in load_all(files.read_text(path), str(path))]
    else:  # Through text, so that it reads as manifests do, with Kubernetes' numbers and placeholders' quoting.
        text = inline if isinstance(inline, str) else dump(inline)
        found = [Patch(body, entry, where) for body, _ in load_all(text, f"{where()} (patch)")]
    if not found:
        raise RenderError("the patch is empty", "write it, or drop the entry")
    return found
