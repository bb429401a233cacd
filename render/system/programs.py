"""Running the user's own helm, kustomize and git."""

from __future__ import annotations

import os

from render.errors import RenderError
from render.system.files import decode


def run(*command: str, stdin: str = "", **environment: str) -> str:
    """A program's standard output. Its complaint becomes the error."""
    import subprocess

    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env={**os.environ, **environment})
    except (OSError, ValueError) as error:
        raise RenderError(f"cannot run {command[0]}: {error}", f"install {command[0]} and put it on PATH") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise RenderError(f"{command[0]} failed: {complaint}", f"correct what {command[0]} reports")
    return decode(done.stdout, f"the output of {command[0]}")
