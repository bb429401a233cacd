"""An image that a custom resource spreads over several fields, such as `repository` and `tag`."""

from __future__ import annotations

from msgspec import Struct

from render.fields import Map, string
from render.image import reference
from render.yamlio.scalars import as_text

_DIGEST_FIELDS = ("digest", "sha")


class Split(Struct, frozen=True):
    node: Map
    name_fields: tuple[str, ...]
    """Joined by slashes, they give the repository."""
    version_field: str
    """Empty if it has none."""

    @classmethod
    def of(cls, node: Map, is_under_an_image_key: bool) -> Split | None:
        names = [field for field in ("registry", "repository", "image") if string(node, field)]
        if is_under_an_image_key and "image" not in names and string(node, "name"):
            names.append("name")
        version = next((each for each in ("tag", "version") if type(node.get(each)) in (str, int) and node[each]), "")
        split = cls(node, tuple(names), version)
        name = reference.parse(split._name)
        if not name or names == ["registry"]:
            return None
        if name.version:  # The last field has its own tag, which no other overrides.
            return cls(node, split.name_fields, "") if len(names) > 1 else None
        if not reference.parse(split.text):
            return None
        # `repository` alone could be a git repository, and `image` alone a disk image.
        is_evident = is_under_an_image_key and (version or name.registry or "repository" in names)
        has_several_signs = (name.registry and (len(names) > 1 or version == "tag")) or (version and "image" in names)
        return split if is_evident or (has_several_signs and "/" in split._name) else None

    @property
    def _name(self) -> str:
        return "/".join(string(self.node, field).strip("/") for field in self.name_fields)

    @property
    def _digest_field(self) -> str:
        return next((field for field in _DIGEST_FIELDS if field in self.node), "")

    @property
    def text(self) -> str:
        version = as_text(self.node[self.version_field]) if self.version_field else ""
        text = self._name + (f"@{version}" if version.startswith("sha256:") else f":{version}" if version else "")
        digest = string(self.node, self._digest_field).removeprefix("sha256:")
        return f"{text}@sha256:{digest}" if digest and "@" not in text else text

    @property
    def is_guess(self) -> bool:
        """Its operator may add a registry, a default tag, or a suffix to a `version`."""
        image = reference.parse(self.text)
        return not image or not image.registry or not image.version or self.version_field == "version"

    def write(self, text: str) -> None:
        """Spread another image over the same fields. The first takes what is left of a longer name."""
        image = reference.parse(text)
        if image is None:
            return
        name, last = text.removesuffix(image.version), self.name_fields[-1]
        has_own_tag = not self.version_field and ":" in string(self.node, last).rpartition("/")[2]
        rest = text if has_own_tag else name
        for index, field in reversed(list(enumerate(self.name_fields))[1:]):
            part = string(self.node, field).strip("/")
            if not rest.endswith(f"/{part}"):
                has_one_before = self.name_fields[:index] == ("registry",)
                part = rest.partition("/")[2] if has_one_before else rest.rpartition("/")[2]
            self.node[field], rest = part, rest.removesuffix(part).removesuffix("/")
        self.node[self.name_fields[0]] = rest
        if not has_own_tag:
            self._write_version(image)

    def _write_version(self, image: reference.Image) -> None:
        version = image.version[1:]
        if field := self._digest_field:
            self.node[field] = image.digest if field == "digest" else image.digest.removeprefix("sha256:")
            version = image.tag
        field = self.version_field or "tag"
        if version and version != as_text(self.node.get(field) or ""):
            self.node[field] = version
