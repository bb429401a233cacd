"""Digests of files and folders, each worked out once in a run."""

import os
from pathlib import Path

from render.system.files import peek


class Digests:
    def __init__(self) -> None:
        self._known: dict[str, bytes] = {}

    def of(self, path: Path | str) -> bytes:
        """Equal for equal content, wherever it stands. Links are followed, and hidden files count."""
        if (name := str(path)) not in self._known:
            self._known[name] = self._of_real(os.path.realpath(name) if "\0" not in name else "")
        return self._known[name]

    def _of_real(self, real: str) -> bytes:
        from hashlib import sha256

        if real not in self._known:
            self._known[real] = b"a link back to a folder above"
            digest = sha256()
            if os.path.isdir(real):
                for entry in sorted(os.scandir(real), key=lambda entry: entry.name):
                    if entry.name != ".git":
                        inner = self.of(entry.path) if entry.is_symlink() else self._of_real(entry.path)
                        digest.update(os.fsencode(entry.name) + b"\0" + inner)
            elif os.path.isfile(real):
                digest.update(b"file" + (peek(real) or b""))
            self._known[real] = digest.digest()
        return self._known[real]
