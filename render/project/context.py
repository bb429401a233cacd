"""What sources, templates and providers can see and do while one target is built."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render.errors import RenderError
from render.fields import Map, dig
from render.image import bundle as bundles
from render.image.bundle import Bundle, UnknownKubeVersion
from render.image.lock import Lock
from render.image.mirrors import Mirrors
from render.image.pinning import Pins
from render.kube import names, stream
from render.kube.document import Document
from render.options.existing import read_existing
from render.project.run import Run
from render.project.values import Unread, Values
from render.system.download import is_url, shown
from render.system.files import read_text
from render.templating.variables import standard
from render.yamlio.scalars import as_text

if TYPE_CHECKING:
    from render.project.chart_calls import Call
    from render.project.entries import SourceEntry
    from render.project.file import Target
    from render.project.sources import Input
    from render.templating.engine import Engine
    from render.templating.pieces import Output


class Context:
    def __init__(self, target: Target, default_bundle: Path | None, run: Run, is_gathering: bool = False) -> None:
        settings = target.settings
        self.target = target
        self.name = target.name
        self.folder = target.folder
        self.namespace: str = settings.setting("namespace").value or ""
        if self.namespace and not names.is_valid(self.namespace, names.LABEL):
            at = settings.setting("namespace").position()
            raise RenderError("`namespace` is not a valid name", f"use {names.LABEL.wording}", at)
        self.source_namespace = ""
        """That of the source being read, if it has its own."""
        self.values = Values(target.layers)
        self.values_read = {path for layer in target.layers for path in layer.reads}
        self.read_by_templates: set[tuple[str, ...]] = set()
        self.charts: list[tuple[SourceEntry, Call]] = []
        self.inputs: list[list[Input]] = []
        """What each source and each patch has given."""
        self.has_reader = bool(self.values_read)
        """One of the user's own templates or charts has been given the values."""
        self.run = run
        self.downloader = run.downloader
        self.bundle_path = settings.path("bundle") or default_bundle
        with settings.setting("mirrors").blaming():
            self.mirrors = Mirrors(settings.merged("mirrors"))
        has_foreign_images = bool(self.bundle_path and target.sources)
        self.pins = Pins(lambda: self.bundle, settings.merged("images"), to_bundle=has_foreign_images)
        self.lock = Lock(target.lock, is_gathering)
        self.images_in_text: list[str] = []
        self.notes: list[str] = []
        self._variables: dict[str, Map] = {}
        self._engines: dict[Path, Engine] = {}

    @cached_property
    def bundle(self) -> Bundle:
        of_the_cluster = as_text(self.target.settings.setting("kubeVersion").value or "")
        return self.bundle_for(self.values.data.get("kubeVersion") or ".".join(of_the_cluster.split(".")[:2]))

    @property
    def all_values(self) -> list[Any]:
        """All that the sources were given, from which secrets are told."""
        return [self.values.data, [call.values.data for _, call in self.charts], self.target.decrypted]

    def note_what_is_read(self, entry: SourceEntry, call: Call) -> None:
        """By a chart."""
        self.has_reader |= entry.gets_target_values or any(layer.reads for layer in call.own)
        self.values_read |= self.run.charts.values_read(call, entry, self.values.data)

    def unread(self) -> list[Unread]:
        return list(self.values.unread(self.values_read, self.has_reader))

    @cached_property
    def existing(self) -> list[Document]:
        """The objects that the target says are in the cluster already."""
        return read_existing(self.target.settings)

    def bundle_for(self, kube_version: str | float | None) -> Bundle:
        """The entry for one version of Kubernetes, where the bundle has several; or else, with a note, the newest."""
        with self.target.settings.setting("bundle").blaming():
            try:
                bundle = bundles.load(self.bundle_path, kube_version)
            except UnknownKubeVersion as error:
                raise error.located(self.values.position(("kubeVersion",))) from None
        if bundle.release:
            self.values_read.add(("kubeVersion",))
        if not kube_version and bundle.entries[1:]:
            note = (
                f"the bundle's newest entry, for Kubernetes {bundle.version}, is used; give the cluster's `kubeVersion`"
            )
            self.notes += [] if note in self.notes else [note]
        return bundle

    def mirror(self, image: str) -> str:
        """An image as the target's `images` and `mirrors` want it, for places that the steps do not look."""
        chosen = self.pins.as_chosen(image)
        self.lock.meet(chosen, is_guess=True)  # A bundle lists images for platforms that a user may not reach.
        self.images_in_text.append(mirrored := self.mirrors(chosen))
        return mirrored

    def read(self, key: str | tuple[str, ...], fallback: str = "", sha256: str = "") -> tuple[str, str]:
        """The text and name of the file or URL in `values.KEY`; without that value, of the bundle's `fallback`."""
        path = (key,) if isinstance(key, str) else key
        self.values_read.add(path)
        given, option = dig(self.values.data, *path), "--set " + ".".join(step.replace(".", "\\.") for step in path)
        location = str(given or fallback)
        try:
            if not location:
                raise RenderError(f"`{'.'.join(path)}` is not set, and the bundle does not name it", "give a file")
            if is_url(location):
                return self.downloader.text(location, "" if given else sha256), shown(location)
            folder, project = self.values.folder(*path) if given else self.bundle.folder, self.target.project
            file = project.resolve(folder, location) if project else folder / location
            return read_text(file), str(file)
        except RenderError as error:
            if not given:
                error.fix += f" ({option}=FILE)"
            raise error.located(self.values.position(path)) from None

    def render(self, template: Path, *, root: Path | None = None, **variables: Any) -> list[Document]:
        """The objects of a template, which sees `variables` besides the usual four."""
        output = self.expand(template, root=root, **variables)
        return stream.parse(output.text, str(template), output)

    def expand(self, template: Path, *, root: Path | None = None, **variables: Any) -> Output:
        from render.templating.engine import Engine

        root = root or template.parent
        if root not in self._engines:
            self._engines[root] = Engine(root, self.folder)
        namespace = self.source_namespace or self.namespace
        if namespace not in self._variables:
            self._variables[namespace] = standard(self.values.data, self.bundle, self.name, namespace)
        output = self._engines[root].output(template, {**self._variables[namespace], **variables})
        self.read_by_templates |= self._engines[root].reads(template)
        self.values_read |= self.read_by_templates
        return output
