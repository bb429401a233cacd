"""Pointing images at mirrors."""

from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import Struct

from render.errors import RenderError
from render.fields import mapping, string
from render.image import reference, visitor
from render.image.bundle import Bundle
from render.image.reference import repository_of
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern


class ImageSettings(Struct, frozen=True):
    """What the checks must know of `imageFields` and `mirrors`."""

    fields: Sequence[FieldPattern] = ()
    mirrors: Sequence[str] = ()
    in_text: Collection[str] = ()
    """Images that a provider names outside any object."""
    held: Collection[str] = ()
    """Tags in a mirror to which the mirror list copies a locked digest."""

    def is_mirrored(self, text: str) -> bool:
        return any(f"{repository_of(text)}/".startswith(f"{_in_full(each)}/") for each in self.mirrors)


class Mirrors:
    """Replaces the longest matching prefix of a repository. Tags and digests stay."""

    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefixes = {_in_full(old): new.rstrip("/") for old, new in prefixes.items()}
        self._mirrors = set(map(_in_full, prefixes.values()))
        self._unused = dict.fromkeys(self._prefixes)
        self.originals: dict[str, str] = {}
        """For each image that has been pointed at a mirror, what it was."""
        self._left: set[str] = set()

    def __call__(self, text: str) -> str:
        if not self._prefixes or text in self.originals:
            return text
        image = reference.parse_loosely(text)
        parts = image.repository.split("/") if image else []
        for length in range(len(parts), 0, -1):
            prefix = "/".join(parts[:length])
            if image and prefix in self._prefixes:
                version = text.removeprefix(image.registry).removeprefix("/").removeprefix(image.path)
                mirrored = "/".join((self._prefixes[prefix], *parts[length:])) + version
                self._unused.pop(prefix, None)
                self.originals[mirrored] = text
                return mirrored
            if prefix in self._mirrors:
                return text
        self._left.add(text)
        return text

    def apply(self, documents: list[Document], bundle: Callable[[], Bundle], fields: Iterable[FieldPattern]) -> None:
        if not self._prefixes:
            return
        pinned = bundle().references
        repositories = set(map(repository_of, pinned))
        for document in documents:
            visitor.visit(document, lambda found: self(found.text), repositories, fields)
            # Operators read their operands' images from files in ConfigMaps. The bundle's are recognised there.
            data = mapping(document.data, "data") if document.kind == "ConfigMap" else {}
            for key in data:
                text = string(data, key)
                mirrored = visitor.WORD.sub(lambda word: self(word[0]) if word[0] in pinned else word[0], text)
                if mirrored != text:
                    data[key] = mirrored

    def destinations(self) -> dict[str, str]:
        """For each image that was met, where it now comes from. Empty if no mirror covers it."""
        return dict.fromkeys(sorted(self._left), "") | {old: new for new, old in self.originals.items()}

    def notes(self) -> list[str]:
        unused = [f"the mirror for {prefix} matches no image" for prefix in self._unused]
        return unused + [f"no mirror covers {image}" for image in sorted(self._left)]


def _in_full(prefix: str) -> str:
    """A prefix as it starts `Image.repository`."""
    if not (image := reference.parse(prefix.rstrip("/") + "/x/x")):
        raise RenderError(f"`mirrors` holds {prefix!r}", "write a registry or a path in one, with no scheme or tag")
    return image.repository.removesuffix("/x/x")
