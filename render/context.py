"""What sources, templates and providers can see and do while one target is built."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render import bundle as bundles
from render import stream
from render.bundle import Bundle
from render.document import Document
from render.download import Downloader, is_url, shown
from render.errors import RenderError
from render.fields import Map, clone
from render.files import read_text
from render.folders import OUTPUT_INDEX
from render.transform.images import Mirrors
from render.values import Values

if TYPE_CHECKING:
    from render.project import Target
    from render.templating.engine import Engine
    from render.templating.pieces import Output


class Context:
    def __init__(self, target: Target, default_bundle: Path | None, downloader: Downloader) -> None:
        self.name = target.name
        self.folder = target.folder
        self.namespace = target.settings.namespace
        self.values = Values(target.layers)
        self.mirror = Mirrors(target.settings.mirrors)
        """Call it with an image that the pipeline would not find by itself."""
        self.downloader = downloader
        self.bundle_path = target.bundle or default_bundle
        self._target = target
        self._engines: dict[Path, Engine] = {}

    @cached_property
    def bundle(self) -> Bundle:
        return self.bundle_for(self.values.data.get("kubeVersion"))

    def bundle_for(self, kube_version: Any) -> Bundle:
        try:
            return bundles.load(self.bundle_path, kube_version)
        except RenderError as error:
            at = (
                self.values.position(("kubeVersion",))
                if "kubeVersion" in error.cause
                else self._target.position("bundle")
            )
            raise error.located(at) from None

    def read(self, key: str, fallback: str = "", sha256: str = "") -> tuple[str, str]:
        """The text and name of the file or URL in `values.KEY`; without that value, of the bundle's `fallback`."""
        given = self.values.data.get(key)
        location = str(given or fallback)
        try:
            if not location:
                raise RenderError(
                    f"`{key}` is not set, and the bundle does not name it", f"give a file: --set {key}=FILE"
                )
            if is_url(location):
                return self.downloader.text(location, "" if given else sha256), shown(location)
            path = (self.values.folder(key) if given else self.bundle.folder) / location
            return read_text(path), str(path)
        except RenderError as error:
            if location and not given:
                error.fix += (
                    ""
                    if not key
                    else f": --set {key}=FILE"
                    if error.fix.endswith("local copy")
                    else f", or give --set {key}=FILE"
                )
            raise error.located(self.values.position((key,))) from None

    def render(self, template: Path, *, root: Path | None = None, **variables: Any) -> list[Document]:
        """The objects of a template, which sees `variables` besides the usual four."""
        output = self.expand(template, root=root, **variables)
        return stream.parse(output.text, str(template), output)

    def expand(self, template: Path, *, root: Path | None = None, **variables: Any) -> Output:
        from render.templating.engine import Engine

        root = root or template.parent
        if root not in self._engines:
            self._engines[root] = Engine(root, self.folder)
        return self._engines[root].output(template, {**self._variables, **variables})

    @cached_property
    def _variables(self) -> Map:
        target = _TargetName(self.name)
        target.name, target.namespace = self.name, self.namespace
        images = _Images(self.bundle)
        bundle = {"name": self.bundle.name, "version": self.bundle.version, "images": images}
        return {"values": clone(self.values.data), "images": images, "bundle": bundle, "target": target}

    def generated(self, folder: Path) -> bool:
        """Whether a folder holds this tool's own output, which must not be read back as a source."""
        return (folder / OUTPUT_INDEX).exists() or folder == self._target.golden_root


class _TargetName(str):
    """`{{ target }}` and `{{ target.name }}` both work."""

    name = namespace = ""


class _Images(dict[str, str]):
    """The bundle's images. One that is only a placeholder fails when it is used, and not before."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle.images)
        self._bundle = bundle

    def _key(self, name: object) -> str:
        return str(name) if name in self._bundle.images else str(name).replace("_", "-")

    def __contains__(self, name: object) -> bool:
        return self._key(name) in self._bundle.images

    def __getitem__(self, name: str) -> str:
        return self._bundle.image(self._key(name))

    def get(self, name: str, default: Any = None) -> Any:
        return self._bundle.image(self._key(name)) if name in self else default

    def items(self) -> Iterator[tuple[str, str]]:  # type: ignore[override]
        return ((name, self[name]) for name in self)

    def values(self) -> Iterator[str]:  # type: ignore[override]
        return (self[name] for name in self)

    def explain_missing(self, name: str) -> RenderError:
        return self._bundle.missing(name)
