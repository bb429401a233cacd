"""Keeping what was decrypted out of git: Secrets are written encrypted, or else only where git ignores them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from render.errors import RenderError
from render.fields import everything, mapping, same
from render.kube.document import Document
from render.system import git, sops
from render.system.files import peek
from render.yamlio.split import load_all
from render.yamlio.writer import dump

# In a file's `sops` section, these change with each encryption. The rest says who can read it.
_NEW_EACH_TIME = ("enc", "mac", "lastmodified", "created_at", "version")


def has_plain_values(document: Document) -> bool:
    is_a_secret = document.kind == "Secret" and not document.group and not document.is_encrypted
    return is_a_secret and bool(document.data.get("data") or document.data.get("stringData"))


def encrypted(secret: Document, path: Path, project_folder: Path) -> bytes:
    """The file that is there stays, if it has the same plain text for the same readers."""
    new = sops.encrypt(dump(secret.data), path, project_folder)
    old = (peek(path) or b"").decode(errors="replace")
    with suppress(RenderError, ValueError):  # With no key, or no such file, it is written anew.
        if (
            sops.is_encrypted(old)
            and _readers(old) == _readers(new)
            and same(_data(sops.decrypt(old)), _data(dump(secret.data)))
        ):
            return old.encode()
    return new.encode()


def _data(text: str) -> Any:
    [(data, _)] = load_all(text, "")
    return data


def _readers(text: str) -> list[tuple[Any, Any]]:
    fields = everything(mapping(_data(text), "sops"))
    return [
        (key, holder[key])
        for holder, key in fields
        if key not in _NEW_EACH_TIME and not isinstance(holder[key], dict | list)
    ]


def require_ignored(paths: list[Path]) -> None:
    """These would hold what SOPS decrypted."""
    if tracked := git.not_ignored(paths):
        cause = f"{tracked[0]} would hold a decrypted value, and git would track it"
        raise RenderError(cause, "keep the value in a Secret and set `encrypt: sops`; or write where git ignores it")
