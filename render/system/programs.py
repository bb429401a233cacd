"""Running the user's own helm, kustomize, sops and git."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from render.errors import RenderError
from render.system.files import decode

# Where Go's libraries quote the input that they could not read, which may be a secret.
_QUOTED_INPUT = (
    (r"(?<=://)[^/\s]*@", ""),
    (r"(unknown anchor )'.*'", r"\1'...'"),
    (r"(cannot (?:unmarshal|decode) !!\w+ )`.*`", r"\1`...`"),
    (r"(invalid (?:map key|literal source|key name):? |cannot have key ).*", r"\1..."),
    # Go's errors end with their cause, so what follows the last closing bracket stays.
    (r"(?s)map\[(?:.*\](?=: )|.*)", "map[...]"),
    (r"(?s)\{\{(?:.*\}\}[^\n]*?(?=: )|.*)", "{{...}}"),
    (r'(?s)\{"(?:.*\}(?=: )|.*)', "{...}"),
    (r"(?s)(node contents:|original source:|\[patch: ).*", r"\1..."),
    (r"(literal sources )\[.*\]", r"\1[...]"),
    (r"""(patch.* from )\[(?s:.*)""", r"\1[...]"),
)


def run(
    *command: str,
    stdin: str = "",
    environment: Mapping[str, str | None] | None = None,
    censor: Callable[[str], str] = str,
    also_fine: int = 0,
) -> str:
    """A program's standard output. Its complaint becomes the error. None in `environment` unsets a variable."""
    import subprocess

    variables = {name: value for name, value in {**os.environ, **(environment or {})}.items() if value is not None}
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=variables)
    except (OSError, ValueError) as error:
        raise RenderError(f"cannot run {command[0]}: {error}", f"install {command[0]} and put it on PATH") from None
    if done.returncode not in (0, also_fine):
        complaint = censor(done.stderr.decode(errors="replace").strip())
        for pattern, replacement in _QUOTED_INPUT:
            complaint = re.sub(pattern, replacement, complaint)
        raise RenderError(f"{command[0]} failed: {complaint}", f"correct what {command[0]} reports")
    return decode(done.stdout, f"the output of {command[0]}")


def operand(path: Path) -> str:
    """A path that a program cannot take for a flag, or for a chart in a repository."""
    return str(path) if path.is_absolute() else f"./{path}"
