"""Checks that every image is pinned by digest, and comes from a mirror. They run only where `deny` names them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from render.checks.base import Problem
from render.fields import path_to
from render.image import reference, visitor
from render.kube.placeholders import assume_defaults
from render.wiring import Wiring


def image_unpinned(wiring: Wiring) -> Iterator[Problem]:
    """An image has no digest, so that its tag may come to mean another. Off until `deny` names it."""

    def is_pinned(text: str) -> bool:
        image = reference.parse(text)
        return bool(image and image.digest)

    return _failing(wiring, is_pinned, "has no digest", "run `render lock`, or pin it in the bundle")


def image_unmirrored(wiring: Wiring) -> Iterator[Problem]:
    """An image does not come from one of the places that `mirrors` leads to. Off until `deny` names it."""
    return _failing(wiring, wiring.images.is_mirrored, "is not from a mirror", "add its registry to `mirrors`")


def _failing(wiring: Wiring, passes: Callable[[str], bool], wrong: str, fix: str) -> Iterator[Problem]:
    for document in wiring.documents:
        for found in visitor.everything_in(document, wiring.images.fields):
            if not passes(text := assume_defaults(str(found.text))):
                path = (*path_to(document.data, found.holder), found.key)
                if found.is_guess:
                    yield Problem(document, f"{text} seems to be an image, and {wrong}", f"{fix}; or waive this", path)
                else:
                    yield Problem(document, f"the image {text} {wrong}", fix, path)
