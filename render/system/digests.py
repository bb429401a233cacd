"""Digests of files and folders, each worked out once in a run."""

import os
from pathlib import Path

from render.system.files import peek


class Digests:
    def __init__(self) -> None:
        self._known: dict[str, bytes] = {}

    def of(self, path: Path | str) -> bytes:
        """Equal for equal content, wherever it stands. Links are followed, and hidden files count."""
        from hashlib import sha256

        real = os.path.realpath(path) if "\0" not in str(path) else ""
        if real not in self._known:
            self._known[real] = b"a link back to a folder above"
            digest = sha256()
            if os.path.isdir(real):
                for name in sorted(set(os.listdir(real)) - {".git"}):
                    digest.update(os.fsencode(name) + b"\0" + self.of(f"{real}/{name}"))
            elif os.path.isfile(real):
                digest.update(b"file" + (peek(real) or b""))
            self._known[real] = digest.digest()
        return self._known[real]
