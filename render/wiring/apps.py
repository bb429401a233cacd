"""The table of known apps: its rows, and finding the row for a container. The shipped rows are in apps.yaml."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from render import settings
from render.errors import RenderError
from render.fields import Map, strings
from render.image import reference
from render.image.reference import Image
from render.kube import options
from render.settings import Settings

TABLE = Path(__file__).with_name("apps.yaml")

Version = tuple[int, ...]
_IDLE_PROGRAMS = ("sleep", "tail", "cat", "true", "echo", "pause")


def version_of(tag: str) -> Version | None:
    """None for a tag such as `latest` or `v0.0.0`, which does not say what a node will run."""
    found = re.match(r"v?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?", tag)
    version = tuple(int(number or 0) for number in found.groups()) if found else ()
    return version if any(version) else None


class Versioned(Settings):
    since: str = ""
    before: str = ""

    def __post_init__(self) -> None:
        for bound in (self.since, self.before):
            if bound and not version_of(bound):
                raise RenderError(f"{bound!r} is not a version", "write it like 1.4 or 1.4.2")

    def holds_for(self, version: Version | None) -> bool | None:
        """None if that depends on a version that is not known."""
        since, before = version_of(self.since), version_of(self.before)
        if version is None:
            return None if since or before else True
        return (since is None or version >= since) and (before is None or version < before)


class BindOption(Versioned, kw_only=True):
    """A flag or variable that moves one listener, and no other, to another address."""

    set: Annotated[str, Meta(pattern=r"^[-\w.]+=.*\{host\}")]
    """Such as `--metrics-addr={host}:{port}`."""
    in_place: bool = False
    """It may be changed where it stands, but not added."""
    outranks: bool = False
    """It wins over the row's other options. Otherwise a flag wins over a variable."""

    @property
    def name(self) -> str:
        return self.set.partition("=")[0]

    def setting(self, host: str, port: int) -> options.Setting:
        value = self.set.partition("=")[2]
        return options.Setting(self.name, value.replace("{host}", host).replace("{port}", str(port)))


class MetricsPort(Versioned):
    """One port on which an app serves metrics. A condition is `NAME`, for an option that is on, or `NAME=VALUE`."""

    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    host: str = ""
    """The address that it listens on by default. Empty for all."""
    port_from: list[str] = []
    bind: list[str | BindOption] = []
    no_bind: str = ""
    """Why there is no `bind`."""
    no_bind_when: list[str] = []
    open_paths: list[str] = []
    paths: list[str] = []
    """Other paths on which it gives out its data, or takes calls."""
    shared: bool = False
    """The port also serves the app's own clients."""
    remedy: str = ""
    """For a shared port, the app's own way to guard its metrics."""
    empty_is_off: bool = False
    optional: bool = False
    """A config file decides whether it listens, so it counts only where the manifests point at it."""
    on_when: list[str] = []
    off_when: list[str] = []
    auth: bool = False
    auth_option: str = ""
    tls: bool = False
    tls_option: str = ""

    @property
    def binds(self) -> list[BindOption]:
        return [settings.convert({"set": each}, BindOption) if isinstance(each, str) else each for each in self.bind]


class App(Settings):
    """What is known of one program, from its source."""

    images: list[str]
    """The ends of its images' paths."""
    name: str = ""
    program: str = ""
    """Where an image holds several programs, the word of the command line that picks this one."""
    cmd: list[str] | None = None
    """The image's own CMD, which `args` replaces."""
    cmd_since: str = ""
    source: str = ""
    metrics: list[MetricsPort] = []

    def __post_init__(self) -> None:
        # Users may well write a whole reference.
        self.images = [image.path if (image := reference.parse(each)) else each for each in self.images]
        self.name = self.name or next(iter(self.images), "")
        for port in self.metrics:
            port.bind = [*port.binds]

    def cmd_of(self, version: Version | None) -> list[str] | None:
        return self.cmd if Versioned(since=self.cmd_since).holds_for(version) else None


class Apps:
    """The user's rows, then the shipped ones."""

    def __init__(self, own: Iterable[App] = ()) -> None:
        self.own = list(own)

    def find(self, image: Image, container: Map) -> App | None:
        rows = [app for app in self.own if _matches(app.images, image.path)] + _shipped_for(image.path)
        if rows and "".join(strings(container, "command")[:1]).rpartition("/")[2] in _IDLE_PROGRAMS:
            return None
        for app in rows:
            if not app.program or app.program in _programs(container, app):
                return app
        return None


def _matches(keys: Iterable[str], path: str) -> bool:
    """A mirror may add folders in front of a path, or join its parts with hyphens."""
    for key in keys:
        if f"/{path}".endswith(f"/{key}"):
            return True
        if "/" in key and f"-{path}".replace("/", "-").endswith(f"-{key}".replace("/", "-")):
            return True
    return False


def _programs(container: Map, app: App) -> Iterator[str]:
    for text in [word.text for word in options.words(container)] or app.cmd or ():
        yield from (word.rpartition("/")[2] for word in text.split() if not word.startswith("-"))


@cache
def _rows() -> list[tuple[list[str], str]]:
    """The images and the text of each row. Only the rows that are needed get parsed."""
    rows = TABLE.read_text(encoding="utf-8").split("\n---\n")[1:]
    return [(re.findall(r"(?m)^images: \[(.*)\]$", row)[0].split(", "), row) for row in rows]


@cache
def _parsed(row: str) -> App:
    data, source = settings.load(row, str(TABLE))
    return settings.convert(data, App, source.position)


@lru_cache(maxsize=4096)
def _shipped_for(path: str) -> list[App]:
    return [_parsed(text) for keys, text in _rows() if _matches(keys, path)]


def shipped() -> list[App]:
    return [_parsed(text) for _, text in _rows()]
