"""Checks on images: that each can be pulled, is pinned by digest, and comes from a mirror."""

import re
from collections.abc import Callable, Iterator

from render.checks.base import Problem, error_if
from render.fields import numbered, path_to, string
from render.image import reference, visitor
from render.kube.kinds import CONTAINER_LISTS, is_built_in
from render.kube.placeholders import assume_defaults
from render.wiring import Wiring

_DIGEST = re.compile(r"|sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")


def image_invalid(wiring: Wiring) -> Iterator[Problem]:
    """A container's image is no image reference. The API server accepts it, and the pod never starts.

    It is only a warning where it looks like a marker for another tool to fill in, such as `IMAGE` or `ko://app`.
    """
    for pod in wiring.pods:
        for field in CONTAINER_LISTS:
            for index, container in numbered(pod.spec, field):
                image = assume_defaults(str(string(container, "image")))
                parsed = reference.parse(image)
                if image.strip() and "$" not in image and not (parsed and _DIGEST.fullmatch(parsed.digest)):
                    is_marker = re.search(r"://|[{<%]|(?:^|/)[A-Z_]{3,}(?:$|[:/])", image)
                    is_certain = is_built_in(pod.document.group) and not is_marker
                    fix = "write [REGISTRY/]PATH[:TAG][@DIGEST], in lower case and with the whole digest"
                    path = ("spec", field, index, "image")
                    yield Problem(pod, f"{image!r} is not an image reference", fix, path, error_if(is_certain))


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
