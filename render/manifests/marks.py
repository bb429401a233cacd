"""The marks by which our own files are known: an output folder's index, and a golden file's first line."""

from pathlib import Path

from msgspec import Struct

from render.manifests.owner import Owner
from render.system.files import peek

EXTRA = "extra"
INDEX = ".render-files"
_INDEX_HEADER = "# Written by render, format 2. Only the files listed here are ever replaced or removed.\n"
_GOLDEN_HEADER = "# render golden file: "


class Index(Struct):
    owner: Owner | None
    """None in format 1, which did not say."""
    checksums: dict[str, str]
    private: set[str] = set()
    """The files that hold secrets."""
    objects: int = 0
    remarks: int = 0
    """How many warnings and notes the build gave."""
    stamp: str = ""
    """While a target has this one, its folder is left alone."""

    def lines(self) -> list[str]:
        """All but the stamp, which covers them."""
        owner = [f"project {self.owner.project}", f"target {self.owner.target}"] if self.owner else []
        return [
            *owner,
            f"objects {self.objects}",
            f"remarks {self.remarks}",
            *(f"private {path}" for path in sorted(self.private)),
            *(f"{checksum} {path}" for path, checksum in sorted(self.checksums.items())),
        ]

    def text(self) -> str:
        stamp = [f"fingerprint {self.stamp}"] if self.stamp else []
        return _INDEX_HEADER + "".join(f"{line}\n" for line in (*self.lines(), *stamp))


def read_index(folder: Path) -> Index | None:
    facts, checksums, private = {}, {}, set()
    for line in (peek(folder / INDEX) or b"").decode(errors="replace").splitlines():
        word, _, rest = line.partition(" ")
        if word in ("project", "target", "objects", "remarks", "fingerprint"):
            facts[word] = rest
        elif word == "private":
            private.add(rest)
        elif word != "#":
            checksums[rest] = word
    if "project" not in facts:
        return None
    owner = Owner(facts["project"], facts["target"]) if "target" in facts else None
    objects, remarks = (_number(facts.get(word, "")) for word in ("objects", "remarks"))
    return Index(owner, checksums, private, objects, remarks, facts.get("fingerprint", ""))


def _number(text: str) -> int:
    return int(text[:9]) if text.isdecimal() else 0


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
