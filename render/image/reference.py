"""Image references: `[registry[:port]/]path[:tag][@digest]`."""

import re
from functools import lru_cache

from msgspec import Struct

_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"""(?:(?P<registry>localhost(?::[0-9]+)?
                | (?:[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+|\[[0-9a-fA-F:]+\])(?::[0-9]+)?
                | [A-Za-z0-9-]+:[0-9]+)/)?
        (?P<path>{_COMPONENT}(?:/{_COMPONENT})*)
        (?::(?P<tag>\w[\w.-]{{0,127}}))?
        (?:@(?P<digest>[a-z][a-z0-9+._-]*:[0-9a-fA-F]{{32,}}))?""",
    re.VERBOSE | re.ASCII,
)
_DOCKER_HUB = ("", "docker.io", "index.docker.io", "registry-1.docker.io")


class Image(Struct, frozen=True):
    registry: str
    path: str
    tag: str
    digest: str

    @property
    def repository(self) -> str:
        """The full name without a version, so that `nginx` equals `docker.io/library/nginx`."""
        if self.registry not in _DOCKER_HUB:
            return f"{self.registry.lower()}/{self.path}"
        return f"docker.io/{self.path}" if "/" in self.path else f"docker.io/library/{self.path}"

    @property
    def tagged(self) -> str:
        """`repository:tag`, as the lock file spells it."""
        return f"{self.repository}:{self.tag or 'latest'}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def version(self) -> str:
        tag, digest = f":{self.tag}" if self.tag else "", f"@{self.digest}" if self.digest else ""
        return tag + digest


@lru_cache(maxsize=4096)
def parse(text: str) -> Image | None:
    found = _REFERENCE.fullmatch(text) if len(text) < 600 else None
    return Image(*found.groups("")) if found else None


def parse_loosely(text: str) -> Image | None:
    """`parse`, but a tag or digest that is a `${VAR}` placeholder is left out."""
    return parse(text) or parse(re.sub(r"[:@]\$\{.*", "", text))


def repository_of(text: str) -> str:
    image = parse_loosely(text)
    return image.repository if image else text


def version_numbers(version: str) -> list[int]:
    """What to sort versions by: `v1.30.2-eks` gives 1, 30 and 2."""
    return [int(number) for number in re.findall(r"[0-9]{1,9}", version)[:3]]
