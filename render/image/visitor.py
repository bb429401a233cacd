"""Finding every image that objects use."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from msgspec import Struct

from render.fields import Map, keys_of, mapping, maps, sequence, string
from render.image import kubeadm, reference
from render.image.split import Split
from render.kube import ignition, olm, options
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern
from render.kube.kinds import is_built_in
from render.kube.placeholders import assume_defaults
from render.kube.workloads import templates

WORD = re.compile(r"""[^\s,="';]+""")
_NAMES_IMAGE = re.compile(r"(^|-)(images?|img)(-(name|ref|uri|url))?$|^related-image-")
_CONTAINER_FIELDS = ("initContainers", "containers", "ephemeralContainers")
_VERSION_IS_NO_TAG = ("monitoring.coreos.com",)
"""In these groups, `version` only tells the operator which flags the image has."""


class Found(Struct, frozen=True):
    text: str
    is_guess: bool
    """It looks like an image, but nothing says that it is one; or its operator may add to it."""
    holder: Any
    key: str | int
    is_by_tag: bool = False
    """It is pulled by its tag, and there is nowhere to write a digest."""


Replace = Callable[[Found], str]


def everything_in(document: Document, fields: Iterable[FieldPattern] = ()) -> list[Found]:
    found: list[Found] = []

    def record(each: Found) -> str:
        found.append(each)
        return each.text

    visit(document, record, fields=fields)
    return found


def in_use(documents: list[Document], fields: Iterable[FieldPattern] = ()) -> list[str]:
    return sorted(
        {assume_defaults(str(each.text)) for document in documents for each in everything_in(document, fields)}
    )


def visit(
    document: Document, replace: Replace, known: Container[str] = (), fields: Iterable[FieldPattern] = ()
) -> None:
    """Offer each image in an object to `replace`. The `known` repositories vouch for words that are in doubt."""
    if document.deferred:
        return
    visitor, data = _Visitor(document, replace, known), document.data
    for pattern in fields:
        for holder, key in list(pattern.fields_of(document)):
            visitor.named_by_the_user(holder, key)
    if document.kind == "ConfigMap":
        visitor.inside(mapping(data, "data"), "data", is_settings=True)
    elif is_built_in(document.group) or document.kind == "MachineConfig":
        for template, path in templates(document):
            edits = visitor.edits
            visitor.pod(mapping(template, "spec"))
            if document.kind == "MachineConfig" and visitor.edits > edits:
                ignition.store(mapping(data, *path), template)
    else:
        visitor.inside({key: part for key, part in data.items() if key == "spec"}, "")
        if document.kind == olm.KIND:
            visitor.whole(document.annotations, "containerImage")
        visitor.kubeadm()


class _Visitor:
    def __init__(self, document: Document, replace: Replace, known: Container[str]) -> None:
        self.document, self.replace, self.known = document, replace, known
        self.edits = 0
        self._done: set[tuple[int, str | int]] = set()

    def named_by_the_user(self, holder: Any, key: str | int) -> None:
        if isinstance(holder[key], dict) and (split := Split.of(holder[key], is_under_an_image_key=True)):
            self.split(split, is_guess=False)
        else:
            self.whole(holder, key)

    def pod(self, spec: Map) -> None:
        for volume in maps(spec, "volumes"):
            self.whole(mapping(volume, "image"), "reference")
        for container in (each for field in _CONTAINER_FIELDS if field in spec for each in maps(spec, field)):
            self.whole(container, "image")
            for holder, key, option in _option_values(container):
                self.words(holder, key, option)

    def kubeadm(self) -> None:
        for file in kubeadm.static_pod_files(self.document):
            self.file_of_pods(file, "content")
        kubeadm.visit_derived(self.document, self._derived)

    def _derived(self, text: str) -> str:
        is_guess = kubeadm.may_not_exist(self.document, text)
        return self.replace(Found(text, is_guess, mapping(self.document.data, "spec"), "version", is_by_tag=True))

    def file_of_pods(self, holder: Map, key: str) -> None:
        """The rest of the text stays as it is, since any change to it replaces machines."""
        text = string(holder, key)
        found = {each.text: each for pod in ignition.pods_in(text) for each in _in_pod(pod, self.document)}
        replaced = {old: self.replace(Found(old, each.is_guess, holder, key)) for old, each in found.items()}
        if replaced:
            self._set(holder, key, WORD.sub(lambda word: replaced.get(word[0], word[0]), text))

    def inside(self, node: Any, name: str, is_settings: bool = False) -> None:
        """A part of a custom resource, which stands under the key `name`; or the data of a ConfigMap."""
        if isinstance(node, dict) and not is_settings:
            self.pod(node)
            if "command" in node or "args" in node:  # A container under another name, such as a workflow's step.
                self.whole(node, "image")
            split = Split.of(node, _names_image(name))
            if split and not (split.version_field == "version" and self.document.group in _VERSION_IS_NO_TAG):
                self.split(split, split.is_guess)
        for key in keys_of(node):
            own_name = key if isinstance(key, str) else name
            if not isinstance(node[key], str):
                self.inside(node[key], own_name)
            elif image := reference.parse(node[key]):
                is_named = _names_image(own_name) or options.normalise(name).endswith("images")
                is_named = is_named or (own_name == "package" and bool(image.version) and "/" in image.path)
                is_full = bool(image.registry and image.version)
                is_an_image = image.version or image.registry or image.repository in self.known
                if is_full or (is_named and not is_settings and is_an_image):
                    self.whole(node, key, is_guess=not is_named)

    def whole(self, holder: Any, key: str | int, is_guess: bool = False) -> None:
        if (image := string(holder, key)) and self._is_first_visit(holder, key):
            self._set(holder, key, self.replace(Found(image, is_guess, holder, key)))

    def split(self, split: Split, is_guess: bool) -> None:
        first_visits = [self._is_first_visit(split.node, field) for field in split.name_fields]
        if all(first_visits):
            old = split.text
            if (new := self.replace(Found(old, is_guess, split.node, split.name_fields[-1]))) != old:
                split.write(new)
                self.edits += 1

    def words(self, holder: Any, key: str | int, option: str) -> None:
        def replaced(word: str) -> str:
            if not self._is_image(word, option):
                return word
            return self.replace(Found(word, not _names_image(option), holder, key))

        text = string(holder, key)
        if (":" in text or "/" in text) and self._is_first_visit(holder, key):
            self._set(holder, key, WORD.sub(lambda word: replaced(word[0]), text))

    def _is_image(self, word: str, option: str) -> bool:
        """`redis:6379` is an address, and `example.com/team` a label, unless the option's name says otherwise."""
        if not (image := reference.parse(word)) or not (image.version or image.registry):
            return False
        if image.version and (image.registry or image.digest or ("/" in image.path and image.repository in self.known)):
            return True
        return _names_image(option)

    def _is_first_visit(self, holder: Any, key: str | int) -> bool:
        is_first = (id(holder), key) not in self._done
        self._done.add((id(holder), key))
        return is_first

    def _set(self, holder: Any, key: str | int, text: str) -> None:
        if text != holder[key]:
            holder[key] = text
            self.edits += 1


def _in_pod(pod: Map, beside: Document) -> list[Found]:
    return everything_in(Document({**pod, "apiVersion": "v1"}, beside.source))


def _names_image(name: str) -> bool:
    return _NAMES_IMAGE.search(options.normalise(name)) is not None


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
