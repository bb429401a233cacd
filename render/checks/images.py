"""Checks on images: that each can be pulled, is pinned by digest, and comes from a mirror."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from render.checks.base import Problem, error_if
from render.fields import numbered, path_to, string
from render.image import reference, visitor
from render.image.visitor import Found
from render.kube.document import Document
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
    """An image has no digest, so that its tag may come to mean another. Off until `deny` names it.

    One that can only be pulled by its tag, as kubeadm's are, passes if it is locked and comes from a mirror.
    """
    for document, found in _images(wiring):
        image = reference.parse(found.text)
        if (image and image.digest) or (found.is_by_tag and found.text in wiring.images.held):
            continue
        if found.is_by_tag and not image:
            fix = "give etcd and CoreDNS an `imageTag`, and the control plane a `version`; or waive this"
            yield _problem(document, found, "has a tag that the files do not show", fix)
        elif found.is_by_tag:
            fix = "run `render lock`, and add its registry to `mirrors`; the mirror list then holds the tag in place"
            yield _problem(document, found, "can only be pulled by its tag", fix)
        else:
            yield _problem(document, found, "has no digest", "run `render lock`, or pin it in the bundle")


def image_unmirrored(wiring: Wiring) -> Iterator[Problem]:
    """An image does not come from one of the places that `mirrors` leads to. Off until `deny` names it."""
    for document, found in _images(wiring):
        if not wiring.images.is_mirrored(found.text):
            yield _problem(document, found, "is not from a mirror", "add its registry to `mirrors`")


def _images(wiring: Wiring) -> Iterator[tuple[Document, Found]]:
    """One that no object names is reported on the first object."""
    in_text = dict.fromkeys(wiring.images.in_text)
    for document in wiring.documents:
        for found in visitor.everything_in(document, wiring.images.fields):
            in_text.pop(found.text, None)
            yield document, replace(found, text=str(assume_defaults(str(found.text))))
    for text in in_text if wiring.documents else ():
        yield wiring.documents[0], Found(text, False, None, "", is_by_tag=True)


def _problem(document: Document, found: Found, wrong: str, fix: str) -> Problem:
    path = () if found.holder is None else (*path_to(document.data, found.holder), found.key)
    if found.is_guess:
        return Problem(document, f"{found.text} seems to be an image, and {wrong}", f"{fix}; or waive this", path)
    return Problem(document, f"the image {found.text} {wrong}", fix, path)
