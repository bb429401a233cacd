"""The `render` command. Only this package prints or exits."""

from render.cli.entry import main, run, run_inject

__all__ = ["main", "run", "run_inject"]
