"""Finding every image that objects use."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from typing import Any

from render.fields import Map, mapping, maps, sequence, string
from render.image import reference
from render.kube import ignition, olm, options
from render.kube.document import Document
from render.kube.kinds import is_built_in
from render.kube.placeholders import assume_defaults
from render.kube.workloads import templates
from render.patterns import lazy

Replace = Callable[[str], str]

WORD = lazy(r"""[^\s,="';]+""")
_NAMES_IMAGE = lazy(r"(^|-)(images?|img)(-(name|ref|uri|url))?$|^related-image-")
_CONTAINER_FIELDS = ("initContainers", "containers", "ephemeralContainers")


def in_use(documents: list[Document]) -> list[str]:
    found: set[str] = set()

    def record(image: str) -> str:
        found.add(assume_defaults(str(image)))
        return image

    for document in documents:
        visit(document, record)
    return sorted(found)


def visit(document: Document, replace: Replace, known: Container[str] = ()) -> None:
    """Offer each image in an object to `replace`. The `known` repositories vouch for words that are in doubt."""
    if document.deferred:
        return
    visitor = _Visitor(document, replace, known)
    pods = [] if document.kind == olm.KIND else list(templates(document))  # It has images outside its pods too.
    for template, path in pods:
        edits = visitor.edits
        visitor.pod(mapping(template, "spec"))
        if document.kind == "MachineConfig" and visitor.edits > edits:
            ignition.store(mapping(document.data, *path), template)
    if document.kind == "ConfigMap":
        visitor.settings(mapping(document.data, "data"))
    elif not pods and not is_built_in(document.group):
        visitor.custom(document.data.get("spec"))


class _Visitor:
    def __init__(self, document: Document, replace: Replace, known: Container[str]) -> None:
        self.document, self.replace, self.known = document, replace, known
        self.edits = 0

    def pod(self, spec: Map) -> None:
        for volume in maps(spec, "volumes"):
            self.field(mapping(volume, "image"), "reference")
        for container in (each for field in _CONTAINER_FIELDS for each in maps(spec, field)):
            self.field(container, "image")
            for holder, key, option in _option_values(container):
                self.words(holder, key, option)

    def settings(self, data: Map) -> None:
        """A ConfigMap's value counts when it is one full reference and nothing else."""
        for key in data:
            if (image := reference.parse(string(data, key))) and image.registry and image.version:
                self.field(data, key)

    def custom(self, node: Any) -> None:
        """In a custom resource: pod specs, and any field named `image` that holds more than a bare name."""
        if isinstance(node, dict):
            self.pod(node)
            if (image := reference.parse(string(node, "image"))) and (image.version or image.registry):
                self.field(node, "image")
            node = [value for key, value in node.items() if key not in _CONTAINER_FIELDS]
        for item in node if isinstance(node, list) else ():
            self.custom(item)

    def field(self, holder: Map, key: str) -> None:
        if image := string(holder, key):
            self.set(holder, key, self.replace(image))

    def words(self, holder: Any, key: str | int, option: str) -> None:
        if ":" in (text := string(holder, key)) or "/" in text:
            replaced = WORD.sub(lambda word: self.replace(word[0]) if self.is_image(word[0], option) else word[0], text)
            self.set(holder, key, replaced)

    def is_image(self, word: str, option: str) -> bool:
        """`redis:6379` is an address, and `example.com/team` a label, unless the option's name says otherwise."""
        if not (image := reference.parse(word)) or not (image.version or image.registry):
            return False
        if image.version and (image.registry or image.digest or ("/" in image.path and image.repository in self.known)):
            return True
        return _NAMES_IMAGE.search(options.normalise(option)) is not None

    def set(self, holder: Any, key: str | int, text: str) -> None:
        if text != holder[key]:
            holder[key] = text
            self.edits += 1


def _option_values(container: Map) -> Iterator[tuple[Any, str | int, str]]:
    """Where each variable and argument is held, and the name of the option that it is the value of."""
    for entry in maps(container, "env"):
        yield entry, "value", string(entry, "name")
    for words in (sequence(container, "command"), sequence(container, "args")):
        flag = ""
        for index in range(len(words)):
            name, equals, _ = string(words, index).partition("=")
            yield words, index, name if name.startswith("-") else flag
            flag = name if name.startswith("-") and not equals else ""
