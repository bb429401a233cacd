"""Starting the command, and turning every ending into an exit status."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from render.errors import RenderError
from render.system import process
from render.system.memory import seldom_collected

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str]) -> int:
    """Exit 0: done. 1: error findings, or differences. 2: could not do what was asked."""
    from render.cli import commands, parser
    from render.cli.terminal import Terminal
    from render.findings import FindingsError

    terminal = Terminal()
    try:
        terminal.report_to(parser.report_file(argv))
        arguments = parser.parse(argv)
        with terminal:
            return commands.COMMANDS[arguments.command](arguments, terminal)
    except FindingsError as error:
        advice = "Nothing was written. Fix the errors, or waive one with --waive CHECK[:NAME]."
        terminal.say_at_last(*map(str, error.findings), advice)
        return 1
    except RenderError as error:
        terminal.say_at_last(f"error: {error}")
        return 2
    except MemoryError:
        terminal.say_at_last("error: out of memory\n  fix: split the input")
        return 2
    except SystemExit as done:  # --help and --version.
        return int(done.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        terminal.say_at_last(f"error: {error}\n  fix: check the path and its permissions")
        return 2
    except Exception as error:  # Its text is left out, since it may quote a secret.
        if os.environ.get("RENDER_DEBUG"):
            raise
        fix = "please report it; RENDER_DEBUG=1 shows where it is"
        terminal.say_at_last(f"error: a fault in render itself ({type(error).__name__})\n  fix: {fix}")
        return 2


@seldom_collected()
def run(argv: Sequence[str] | None = None) -> NoReturn:
    process.is_ours = True
    status = main(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # Taking a large input apart again would add a tenth to the run.


def run_inject() -> NoReturn:
    """`render inject` as one word, for Helm's --post-renderer and kustomize's `exec`."""
    run(["inject", *sys.argv[2 if sys.argv[1:2] == ["inject"] else 1 :]])
