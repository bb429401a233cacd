"""What sources, templates and providers can see and do while one target is built."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render.errors import RenderError
from render.fields import Map
from render.image import bundle as bundles
from render.image.bundle import Bundle
from render.image.mirrors import Mirrors
from render.kube import stream
from render.kube.document import Document
from render.project.values import Values
from render.system.download import Downloader, is_url, shown
from render.system.files import read_text
from render.system.folders import is_output
from render.templating.variables import standard

if TYPE_CHECKING:
    from render.project.file import Target
    from render.templating.engine import Engine
    from render.templating.pieces import Output


class Context:
    def __init__(self, target: Target, default_bundle: Path | None, downloader: Downloader) -> None:
        self.name = target.name
        self.folder = target.folder
        self.namespace = target.settings.namespace
        self.values = Values(target.layers)
        with target.blaming("mirrors"):
            self.mirror = Mirrors(target.settings.mirrors)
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
            version_at = self.values.position(("kubeVersion",)) if "kubeVersion" in error.cause else None
            raise error.located(version_at or self._target.position("bundle")) from None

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
            if key and location and not given:
                error.fix += f" (--set {key}=FILE)"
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
        return standard(self.values.data, self.bundle, self.name, self.namespace)

    def generated(self, folder: Path) -> bool:
        """Whether a folder holds this tool's own output, which must not be read back as a source."""
        return is_output(folder) or folder == self._target.golden_root
