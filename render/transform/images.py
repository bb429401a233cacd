"""Finding every image that objects use: to list them, pin them from a bundle, or point them at a mirror."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from render import reference
from render.bundle import PROXY_IMAGE, Bundle
from render.document import Document
from render.errors import RenderError, suggest
from render.fields import Map, mapping, maps, sequence, string
from render.kinds import is_built_in
from render.placeholders import assume_defaults
from render.reference import Reference
from render.wiring import ignition, options
from render.wiring.pods import templates

Replace = Callable[[str], str]

_WORD = re.compile(r"""[^\s,="';]+""")
_NAMES_IMAGE = re.compile(r"(^|-)(images?|img)(-(name|ref|uri|url))?$|^related-image-")
_PLACEHOLDER_TAG = re.compile(r"[:@]\$\{.*")


def visit(document: Document, replace: Replace, known: Callable[[Reference], bool] = lambda image: False) -> None:
    """Offer each image in an object to `replace`. `known` vouches for words that might be something else."""
    if document.deferred:
        return
    found = list(templates(document))
    for template, path in found:
        if _visit_pod(mapping(template, "spec"), replace, known):
            document.edit()
            if document.kind == "MachineConfig":
                ignition.store(mapping(document.data, *path), template)
    settings = mapping(document.data, "data") if document.kind == "ConfigMap" else {}
    for key in settings:  # A value that is one full reference and nothing else.
        image = reference.parse(string(settings, key))
        if image and image.registry and image.version and _set(settings, key, replace):
            document.edit()
    custom = not found and not is_built_in(document.group)
    if custom and _visit_custom(document.data.get("spec"), replace, known):
        document.edit()


def _set(holder: Any, key: str | int, replace: Replace) -> bool:
    old = string(holder, key)
    if not old or (new := replace(old)) == old:
        return False
    holder[key] = new
    return True


def _visit_pod(spec: Map, replace: Replace, known: Callable[[Reference], bool]) -> bool:
    changed = [_set(mapping(volume, "image"), "reference", replace) for volume in maps(spec, "volumes")]
    for container in (
        each for field in ("initContainers", "containers", "ephemeralContainers") for each in maps(spec, field)
    ):
        changed.append(_set(container, "image", replace))
        for holder, key, name in _texts(container):
            changed.append(_set(holder, key, partial(_replace_words, name, replace, known)))
    return any(changed)


def _texts(container: Map) -> Iterator[tuple[Any, str | int, str]]:
    """Each argument and variable, with the name of the option that it is the value of."""
    for entry in maps(container, "env"):
        yield entry, "value", string(entry, "name")
    for field in ("command", "args"):
        words = sequence(container, field)
        for index in range(len(words)):
            word, before = string(words, index), string(words, index - 1) if index else ""
            yield (
                words,
                index,
                word.partition("=")[0] if word.startswith("-") else before if "=" not in before else "",
            )


def _replace_words(name: str, replace: Replace, known: Callable[[Reference], bool], text: str) -> str:
    def one(word: re.Match[str]) -> str:
        image = reference.parse(word[0])
        if image is None or not (image.version or image.registry):
            return word[0]
        # `redis:6379` is an address, and `example.com/team` a label, unless the option's name says otherwise.
        evident = image.version and (image.registry or image.digest or ("/" in image.path and known(image)))
        return replace(word[0]) if evident or _NAMES_IMAGE.search(options.normalise(name)) else word[0]

    return _WORD.sub(one, text) if ":" in text or "/" in text else text


def _visit_custom(node: Any, replace: Replace, known: Callable[[Reference], bool]) -> bool:
    """In a custom resource: pod specs, and any field named `image` that holds a full reference."""
    if isinstance(node, list):
        return sum(_visit_custom(item, replace, known) for item in node) > 0
    if not isinstance(node, dict):
        return False
    changed = _visit_pod(node, replace, known)
    if (image := reference.parse(string(node, "image"))) and (image.version or image.registry):
        changed |= _set(node, "image", replace)
    others = (
        value for key, value in node.items() if key not in ("containers", "initContainers", "ephemeralContainers")
    )
    return _visit_custom(list(others), replace, known) or changed


def in_use(documents: list[Document]) -> list[str]:
    found: set[str] = set()
    for document in documents:
        visit(document, lambda image: found.add(str(assume_defaults(str(image)))) or image)  # type: ignore[func-returns-value]
    return sorted(found)


def pin(
    documents: list[Document], bundle: Bundle, overrides: dict[str, str], chosen_by_hand: Collection[Document]
) -> None:
    """Replace each image by the bundle's image of the same repository, or by the one that `overrides` names.

    Only `overrides` reach the documents that are `chosen_by_hand`.
    """
    by_repository: dict[str, set[str]] = defaultdict(set)
    for text in bundle.images.values():
        if image := reference.parse(text):
            by_repository[image.repository].add(text)
    chosen = {_repository(name): key for name, key in overrides.items()}
    unused = set(chosen)

    def replace(by_hand: bool, text: str) -> str:
        if not (image := _parse(text)):
            return text
        if image.repository in chosen:
            unused.discard(image.repository)
            return bundle.image(chosen[image.repository])
        if by_hand:
            return text
        candidates = by_repository.get(image.repository, set())
        if len(candidates) > 1 and text not in candidates:
            fix = f"say which with `images: {{{image.repository}: NAME}}`"
            raise RenderError(f"the bundle has {len(candidates)} images that could replace {text}", fix)
        if candidates:
            return text if text in candidates else next(iter(candidates))
        # A bare name such as `controller:latest` stands in for the bundle's image of that name.
        key = image.name if image.name == PROXY_IMAGE or (not image.registry and "/" not in image.path) else ""
        return bundle.image(key) if key in bundle.images else text

    for document in documents:
        try:
            visit(
                document,
                partial(replace, document in chosen_by_hand),
                lambda image: image.repository in by_repository or image.repository in chosen,
            )
        except RenderError as error:
            raise error.located(document.position(), str(document)) from None
    for name in unused:
        raise RenderError(
            f"`images` names {name}, which nothing uses", suggest(name, map(_repository, in_use(documents)))
        )


def _parse(text: str) -> Reference | None:
    """A reference, whose version may be a placeholder."""
    return reference.parse(text) or reference.parse(_PLACEHOLDER_TAG.sub("", text))


def _repository(text: str) -> str:
    image = reference.parse(text)
    return image.repository if image else text


class Mirrors:
    """Replaces the longest matching prefix of a repository. Tags and digests stay."""

    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefixes = {self._normalise(old): new.rstrip("/") for old, new in prefixes.items()}
        self._unused = dict.fromkeys(self._prefixes)
        self._results: set[str] = set()
        self._left: set[str] = set()
        for prefix in (*self._prefixes, *self._prefixes.values()):
            if not reference.parse(prefix + "/x"):
                raise RenderError(
                    f"`mirrors` holds {prefix!r}", "write a registry or a path in one, with no scheme or tag"
                )

    @staticmethod
    def _normalise(prefix: str) -> str:
        image = reference.parse(prefix.rstrip("/") + "/x/x")
        return image.repository.removesuffix("/x/x") if image else prefix

    def __call__(self, text: str) -> str:
        if not self._prefixes or text in self._results:
            return text
        image = _parse(text)
        name = image.repository if image else ""
        parts = name.split("/") if image else []
        version = text[len(image.registry) + bool(image.registry) + len(image.path) :] if image else ""
        for prefix in ("/".join(parts[:length]) for length in range(len(parts), 0, -1)):
            if prefix not in self._prefixes and any(prefix == self._normalise(new) for new in self._prefixes.values()):
                return text  # Already on a mirror.
            if prefix in self._prefixes:
                self._unused.pop(prefix, None)
                self._results.add(mirrored := self._prefixes[prefix] + name[len(prefix) :] + version)
                return mirrored
        self._left.add(text)
        return text

    def apply(self, documents: list[Document], bundle_images: set[str]) -> None:
        """Operators also read their operands' images from ConfigMaps; the bundle's are recognised there."""
        repositories = set(map(_repository, bundle_images))
        for document in documents if self._prefixes else ():
            visit(document, self, lambda image: image.repository in repositories)
            data = mapping(document.data, "data") if document.kind == "ConfigMap" and bundle_images else {}
            for key in data:
                if _set(
                    data,
                    key,
                    lambda text: _WORD.sub(lambda word: self(word[0]) if word[0] in bundle_images else word[0], text),
                ):
                    document.edit()

    def notes(self) -> list[str]:
        unused = [f"the mirror for {prefix} matches no image" for prefix in self._unused]
        return unused + [f"no mirror covers {image}" for image in sorted(self._left)]
