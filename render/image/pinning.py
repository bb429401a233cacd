"""Replacing images by those of the bundle."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial

from render.errors import RenderError, suggest
from render.image import reference, visitor
from render.image.bundle import PROXY_IMAGE, Bundle
from render.image.reference import Image, repository_of
from render.image.visitor import Found
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern


class Pins:
    """Each image becomes the one that `chosen` names, or else the bundle's image of the same repository."""

    def __init__(self, bundle: Callable[[], Bundle], chosen: dict[str, str], to_bundle: bool) -> None:
        """`chosen` is the setting `images`. Without `to_bundle`, it alone counts."""
        self._bundle = bundle
        self._chosen = {_key_of(name): key for name, key in chosen.items()}
        self._replaced: dict[tuple[str, str], str] = {}
        """For a repository and the image that it became, the tag that it had."""
        self._to_bundle = to_bundle or bool(chosen)
        self.unused = list(self._chosen)

    def as_chosen(self, text: str) -> str:
        key = next((each for each in (_key_of(text), repository_of(text)) if each in self._chosen), None)
        if key is None:
            return text
        if key in self.unused:
            self.unused.remove(key)
        pinned = self._bundle().image(self._chosen[key])
        if key == repository_of(text):
            self._refuse_to_merge_versions(text, pinned)
        return pinned

    def apply(self, documents: list[Document], templated: Collection[Document], fields: Iterable[FieldPattern]) -> None:
        """Only `images` reaches the `templated` documents, which say for themselves which of the bundle's they want."""
        if not self._to_bundle:
            return
        known = {*self._by_repository, *map(repository_of, self._chosen)}
        for document in (each for each in documents if self._chosen or each not in templated):
            try:
                visitor.visit(document, partial(self._replacement, document, document in templated), known, fields)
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

    def _replacement(self, document: Document, is_templated: bool, found: Found) -> str:
        text, image = found.text, reference.parse_loosely(found.text)
        if found.is_by_tag:  # Its tag is the cluster's version.
            return text
        if is_templated or not image or image.repository in self._chosen or _key_of(text) in self._chosen:
            return self.as_chosen(text)
        pinned = self._from_the_bundle(document, text, image)
        self._refuse_to_merge_versions(text, pinned)
        _refuse_to_go_back(image, pinned)
        return pinned

    def _from_the_bundle(self, document: Document, text: str, image: Image) -> str:
        bundle, candidates = self._bundle(), self._by_repository.get(image.repository, set())
        if text in candidates:
            return text
        if same_tag := [each for each in candidates if image.tag and _key_of(each) == image.tagged]:
            candidates = set(same_tag)
        if len(candidates) > 1 and (image.digest or document.kind == "ConfigMap"):
            return text  # An OpenShift release keeps all its images in one repository, and lists more in ConfigMaps.
        if len(candidates) > 1:
            fix = f"add this tag to the bundle, or say which with `images: {{{_key_of(text)}: NAME}}`"
            raise RenderError(f"the bundle has {len(candidates)} images that could replace {text}", fix)
        if candidates:
            return min(candidates)
        # A bare name such as `controller:latest` stands in for the bundle's image of that name.
        by_name = image.name == PROXY_IMAGE or (not image.registry and "/" not in image.path)
        return bundle.image(image.name) if by_name and image.name in bundle.images else text

    def _refuse_to_merge_versions(self, text: str, pinned: str) -> None:
        """A release that uses two versions side by side means to. Its proxies are the exception."""
        image = reference.parse_loosely(text)
        if not image or not _version_of(image.tag) or image.name == PROXY_IMAGE:
            return
        other = self._replaced.setdefault((image.repository, pinned), image.tag)
        if other != image.tag:
            fix = f"put each tag in the bundle; or, if that is meant, name each: `images: {{{image.tagged}: NAME}}`"
            raise RenderError(f"{image.repository} {other} and {image.tag} would both become {pinned}", fix)


def _key_of(text: str) -> str:
    """The repository, with the tag if there is one."""
    image = reference.parse_loosely(text)
    return image.tagged if image and image.tag else repository_of(text)


def _version_of(tag: str) -> list[int]:
    """Empty for a tag such as `latest` or a commit."""
    found = re.match(r"v?([0-9]{1,9}(?:\.[0-9]{1,9})+|[0-9]{1,3}(?![0-9a-z]))", tag)
    return [int(number) for number in found[1].split(".")] if found else []


def _refuse_to_go_back(image: Image, pinned: str) -> None:
    new = reference.parse_loosely(pinned)
    was, now = _version_of(image.tag), _version_of(new.tag) if new else []
    shared = min(len(was), len(now))  # 1.2 may well be newer than 1.2.3.
    if new and now[:shared] < was[:shared]:
        fix = f"update the bundle; or, if that is meant, ask for it: `images: {{{image.repository}: NAME}}`"
        raise RenderError(f"the bundle would take {image.repository} back from {image.tag} to {new.tag}", fix)
