"""The marks by which our own files are known: an output folder's index, and a golden file's first line."""

from pathlib import Path

from msgspec import Struct

from render.manifests.owner import Owner
from render.system.files import peek

EXTRA = "extra"
INDEX = ".render-files"
INDEX_HEADER = "# Written by render, format 2. Only the files listed here are ever replaced or removed.\n"
_GOLDEN_HEADER = "# render golden file: "


class Index(Struct, frozen=True):
    owner: Owner | None
    """None in format 1, which did not say."""
    checksums: dict[str, str]


def read_index(folder: Path) -> Index | None:
    facts, checksums = {}, {}
    for line in (peek(folder / INDEX) or b"").decode(errors="replace").splitlines():
        word, _, rest = line.partition(" ")
        if word in ("project", "target"):
            facts[word] = rest
        elif word != "#":
            checksums[rest] = word
    if "project" not in facts:
        return None
    return Index(Owner(facts["project"], facts["target"]) if "target" in facts else None, checksums)


def is_output(folder: Path) -> bool:
    """Whether `build -o` wrote a target into this folder."""
    return (folder / INDEX).exists()


def golden_header(name: str) -> str:
    """A golden file's first line names the file itself, so a copy that the user makes is not taken for ours.

    A list of our files would serve too, but it would be the one file on which every backport conflicts.
    """
    return f"{_GOLDEN_HEADER}{name}\n"


def has_golden_header(start: bytes, name: str) -> bool:
    return golden_header(name).rstrip().encode(errors="replace") in start[:1000].splitlines()
