"""The user's own `sops`. Plain text passes to it and from it through pipes, and never through a file."""

import os
import re
from functools import lru_cache
from pathlib import Path

from render.errors import RenderError
from render.system import programs
from render.system.files import peek

CONFIG = ".sops.yaml"
_AS_YAML = ("--input-type=yaml", "--output-type=yaml")
_NAME_READERS = [
    f"SOPS_{name}" for name in "AGE_RECIPIENTS PGP_FP KMS_ARN GCP_KMS_IDS AZURE_KEYVAULT_URLS VAULT_URIS".split()
]
_VALUES_OF_A_SECRET = "^(data|stringData)$"  # Flux and Argo CD must be able to read the rest.


def is_encrypted(text: str) -> bool:
    return "ENC[" in text and re.search(r"ENC\[AES256_GCM,data:", text) is not None


@lru_cache(maxsize=256)  # Targets share files, and a key service may be slow.
def decrypt(text: str) -> str:
    try:
        return programs.run("sops", "decrypt", *_AS_YAML, "/dev/stdin", stdin=text)
    except RenderError as error:
        cause = " ".join(error.cause.split())[:300]
        raise RenderError(f"cannot decrypt it with SOPS: {cause}", "check that `sops decrypt` works on it") from None


def encrypt(text: str, path: Path, project_folder: Path) -> str:
    """A Secret, by the rule that the project's .sops.yaml has for `path`."""
    if (config := _config_for(project_folder)) is None:
        folder = project_folder.resolve()
        raise RenderError(f"`encrypt: sops` needs a {CONFIG}, and there is none in or above {folder}", "add one")
    options = (f"--filename-override={path.resolve()}", f"--encrypted-regex={_VALUES_OF_A_SECRET}", *_AS_YAML)
    try:
        return programs.run("sops", f"--config={config}", "encrypt", *options, "/dev/stdin", stdin=text)
    except RenderError as error:
        raise RenderError(f"cannot encrypt {path}: {error.cause}", f"give {config} a rule that covers it") from None


def rules(project_folder: Path, folder: Path) -> list[object]:
    """All that decides for whom the files in a folder are encrypted."""
    if not (config := _config_for(project_folder)):
        return []
    return [peek(config), str(folder.resolve()).removeprefix(f"{config.parent}/"), *map(os.environ.get, _NAME_READERS)]


def _config_for(project_folder: Path) -> Path | None:
    folder = project_folder.resolve()
    return next((each / CONFIG for each in (folder, *folder.parents) if (each / CONFIG).is_file()), None)
