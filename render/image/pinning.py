"""Replacing images by those of the bundle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property, partial

from render.errors import RenderError, suggest
from render.image import reference, visitor
from render.image.bundle import PROXY_IMAGE, Bundle
from render.image.reference import repository_of
from render.kube.document import Document


class Pins:
    """Each image becomes the one that `chosen` names, or else the bundle's image of the same repository."""

    def __init__(self, bundle: Callable[[], Bundle], chosen: dict[str, str], to_bundle: bool) -> None:
        """`chosen` is the setting `images`. Without `to_bundle`, it alone counts."""
        self._bundle = bundle
        self._chosen = {repository_of(name): key for name, key in chosen.items()}
        self._to_bundle = to_bundle or bool(chosen)
        self.unused = list(self._chosen)

    def as_chosen(self, text: str) -> str:
        repository = repository_of(text)
        if repository not in self._chosen:
            return text
        if repository in self.unused:
            self.unused.remove(repository)
        return self._bundle().image(self._chosen[repository])

    def apply(self, documents: list[Document], templated: Collection[Document]) -> None:
        """Only `images` reaches the `templated` documents, which say for themselves which of the bundle's they want."""
        if not self._to_bundle:
            return
        known = {*self._by_repository, *self._chosen}
        for document in (each for each in documents if self._chosen or each not in templated):
            try:
                replace = self.as_chosen if document in templated else partial(self._as_pinned, document)
                visitor.visit(document, replace, known)
            except RenderError as error:
                raise error.located(document.position(), str(document)) from None

    def refuse_unused(self, documents: list[Document]) -> None:
        for name in self.unused:
            in_use = map(repository_of, visitor.in_use(documents))
            raise RenderError(f"`images` names {name}, which nothing uses", suggest(name, in_use))

    @cached_property
    def _by_repository(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for text in self._bundle().references:
            found[repository_of(text)].add(text)
        return dict(found)

    def _as_pinned(self, document: Document, text: str) -> str:
        if not (image := reference.parse_loosely(text)) or image.repository in self._chosen:
            return self.as_chosen(text)
        bundle, candidates = self._bundle(), self._by_repository.get(image.repository, set())
        if len(candidates) > 1 and (image.digest or document.kind == "ConfigMap"):
            return text  # An OpenShift release keeps all its images in one repository, and lists more in ConfigMaps.
        if len(candidates) > 1 and text not in candidates:
            fix = f"say which with `images: {{{image.repository}: NAME}}`"
            raise RenderError(f"the bundle has {len(candidates)} images that could replace {text}", fix)
        if candidates:
            return text if text in candidates else min(candidates)
        # A bare name such as `controller:latest` stands in for the bundle's image of that name.
        by_name = image.name == PROXY_IMAGE or (not image.registry and "/" not in image.path)
        return bundle.image(image.name) if by_name and image.name in bundle.images else text
