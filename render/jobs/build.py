"""Building one target: render, patch, set the namespace, pin, protect, mirror, check."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from render import checks, providers, settings
from render.errors import RenderError
from render.image import pinning
from render.kube import stream
from render.kube.document import Document
from render.manifests.result import Result
from render.project import sources
from render.project.context import Context
from render.project.file import Target
from render.protect import Entry, Protect, Protected, accept_open_ports, protect
from render.providers import Plan
from render.system.download import Downloader
from render.transform import namespace, patches


def build(target: Target, downloader: Downloader) -> Result:
    """The target's objects in apply order, with its findings, errors included."""
    return _Build(target, downloader).run()


class _Build:
    def __init__(self, target: Target, downloader: Downloader) -> None:
        self.target, self.config = target, target.settings
        if not self.config.provider and not self.config.sources:
            cause = f"the target `{target.name}` has nothing to render"
            raise RenderError(cause, "give it `sources` or a `provider`", target.position())
        with target.blaming("provider"):
            self.provider = providers.find(self.config.provider) if self.config.provider else None
        self.context = Context(target, self.provider.bundle if self.provider else None, downloader)
        self.templated: set[Document] = set()
        """These say for themselves which of the bundle's images they want."""
        self.placed: set[Document] = set()
        """These were told the namespace when they were made."""

    def run(self) -> Result:
        plan = self.plan()
        documents = self.patch(self.render(plan))
        self.set_namespace(documents)
        self.pin(documents)
        protected = self.protect(documents, plan, list(self.entries()))
        self.mirror(protected.documents)
        documents = stream.in_apply_order(protected.documents)
        findings = accept_open_ports(checks.run(documents, self.waivers(), namespace=protected.namespace), protected)
        notes = protected.notes + self.context.mirror.notes()
        return Result(documents, findings, protected.changes, notes, extra=partial(self.extra, plan))

    def extra(self, plan: Plan, folder: Path) -> dict[str, str]:
        files = plan.extra(folder) if plan.extra else {}
        return {path: file if isinstance(file, str) else self.run_nested(file) for path, file in files.items()}

    def run_nested(self, plan: Plan) -> str:
        """Manifests among a provider's extra files get those of the target's settings that fit them."""
        documents = self.patch(plan.documents, must_match=False)
        self.set_namespace(documents)
        names = {document.name for document in documents}
        protected = self.protect(documents, plan, [each for each in self.entries() if each.settings.name in names])
        self.mirror(protected.documents)
        return stream.to_yaml(protected.documents)

    def plan(self) -> Plan:
        if not self.provider:
            return Plan([])
        known = set(self.provider.values.__struct_encode_fields__)
        # Any other key is a mistake, unless the target's own sources or other targets may be reading it.
        if not self.config.sources:
            known |= self.target.unshared_value_keys() - {"kubeVersion"}
        given = {key: value for key, value in self.context.values.data.items() if key in known}
        with self.target.blaming():
            values = settings.convert(given, self.provider.values, self.context.values.position)
            return self.provider.plan(self.context, values)

    def render(self, plan: Plan) -> list[Document]:
        """The provider's objects, then the sources', which replace those of the same identity."""
        self.templated.update(plan.documents)
        self.placed.update(plan.documents if plan.sets_namespace else ())
        own: list[Document] = []
        for index, source in enumerate(self.config.sources):
            with self.target.blaming("sources", index):
                for documents, origin in sources.load(source, self.context):
                    own += documents
                    self.templated.update(documents if origin == "template" else ())
                    self.placed.update(documents if origin == "helm" else ())
        replaced = {document.identity for document in own} if plan.documents else set()
        return [document for document in plan.documents if document.identity not in replaced] + own

    def patch(self, documents: list[Document], must_match: bool = True) -> list[Document]:
        found: list[patches.Patch] = []
        for index, entry in enumerate(self.config.patches):
            with self.target.blaming("patches", index):
                inline, where = (
                    self.target.raw("patches", index, "patch"),
                    partial(self.target.position, "patches", index),
                )
                found += sources.load_patches(entry, inline, where, self.context)
        return patches.apply(documents, found, must_match=must_match) if found else documents

    def set_namespace(self, documents: list[Document]) -> None:
        if self.config.namespace:
            with self.target.blaming("namespace"):
                namespace.move(documents, self.config.namespace, self.placed)

    def pin(self, documents: list[Document]) -> None:
        if self.config.images or (self.context.bundle_path and self.config.sources):
            with self.target.blaming("images"):
                pinning.pin(documents, self.context.bundle, self.config.images, self.templated)

    def entries(self) -> Iterator[Entry]:
        for index, entry in enumerate(self.config.protect):
            with self.target.blaming("protect", index):
                full = Protect(workload=entry) if isinstance(entry, str) else entry
            yield Entry(full, partial(self.target.position, "protect", index))

    def protect(self, documents: list[Document], plan: Plan, entries: list[Entry]) -> Protected:
        """The user's entry for a workload takes the place of the provider's."""
        overridden = {entry.settings.name for entry in entries}
        provided = [Entry(entry) for entry in plan.protect if entry.name not in overridden]
        return protect(documents, provided + entries, lambda: self.context.bundle, self.config.namespace)

    def mirror(self, documents: list[Document]) -> None:
        if self.config.mirrors:
            self.context.mirror.apply(documents, self.context.bundle)

    def waivers(self) -> Iterator[checks.Waiver]:
        has_company = bool(self.target.shared_layers)
        for index, text in enumerate(self.config.waive):
            where = partial(self.target.position, "waive", index)
            yield checks.Waiver(text, where, quiet=has_company and "waive" not in self.target.own)
        yield from (checks.Waiver(text, quiet=has_company) for text in self.target.extra_waivers)
