"""Replacing images by those of the bundle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from render.errors import RenderError, suggest
from render.image import reference, visitor
from render.image.bundle import PROXY_IMAGE, Bundle
from render.image.reference import repository_of
from render.kube.document import Document


def pin(documents: list[Document], bundle: Bundle, overrides: dict[str, str], templated: Collection[Document]) -> None:
    """Each image becomes the one that `overrides` names, or else the bundle's image of the same repository.

    Only `overrides` reach the `templated` documents.
    """
    by_repository: dict[str, set[str]] = defaultdict(set)
    for text in bundle.references:
        by_repository[repository_of(text)].add(text)
    chosen = {repository_of(name): key for name, key in overrides.items()}
    unused = dict(chosen)

    def as_chosen(text: str) -> str:
        unused.pop(repository := repository_of(text), None)
        return bundle.image(chosen[repository]) if repository in chosen else text

    def as_pinned(document: Document, text: str) -> str:
        if not (image := reference.parse_loosely(text)) or image.repository in chosen:
            return as_chosen(text)
        candidates = by_repository.get(image.repository, set())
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

    known = by_repository.keys() | chosen.keys()
    for document in (each for each in documents if chosen or each not in templated):
        try:
            visitor.visit(document, as_chosen if document in templated else partial(as_pinned, document), known)
        except RenderError as error:
            raise error.located(document.position(), str(document)) from None
    for name in unused:
        in_use = map(repository_of, visitor.in_use(documents))
        raise RenderError(f"`images` names {name}, which nothing uses", suggest(name, in_use))
