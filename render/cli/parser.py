"""The commands, their options and their help."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from render.cli import flags
from render.errors import RenderError, closest, suggest
from render.options import commands as options
from render.version import __version__

_TAKE_A_FLAG = ("--bind-arg", "--cmd")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=32)
        super().__init__(**options, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        word = message.partition("unrecognized arguments: ")[2].partition(" ")[0].partition("=")[0]
        meant = closest(word, self._option_string_actions, 0.8) if word.startswith("--") else None
        raise RenderError(message, f"did you mean {meant!r}?" if meant else f"see `{self.prog} --help`")


def _manifests(command: _Parser) -> None:
    command.add_argument("files", nargs="*", metavar="FILE|DIR", help="manifests; - or nothing for standard input")


def _options(command: _Parser, taken: type) -> None:
    if "sources" in taken.__annotations__:
        flags.add(command, flags.PROJECT)
    flags.add(command, flags.taken_by(taken))


def _targets(command: _Parser) -> None:
    command.add_argument(
        "targets", nargs="*", metavar="TARGET", help="names, or patterns such as 'prod-*' (default: all)"
    )


def _format(command: _Parser, *formats: str) -> None:
    command.add_argument("--format", choices=formats, default=formats[0], help=f"(default: {formats[0]})")


def _build(command: _Parser) -> None:
    """Render targets.

    render build                          the only target, to standard output
    render build prod --set replicas=3
    render build -o out                   every target, one file for each object
    render build --provider mco --bundle images.json
    """
    _targets(command)
    command.add_argument("-o", "--output", metavar="DIR", help="write DIR/TARGET/ in place of a stream")
    command.add_argument("--force", action="store_true", help="with -o, also build the targets that are unchanged")
    _options(command, options.BuildOptions)


def _audit(command: _Parser) -> None:
    """List every metrics endpoint, and how each open one would be closed.

    render audit install.yaml
    helm template app ./chart | render audit --format markdown
    render audit --cluster --context prod -n shop
    """
    _manifests(command)
    _format(command, "table", "markdown", "json", "sarif")
    command.add_argument("--all", action="store_true", help="also the workloads that show no sign of metrics")
    live = command.add_argument_group("for a running cluster", "There, -n limits the audit to one namespace.")
    live.add_argument("--cluster", action="store_true", help="ask the running pods, in place of reading manifests")
    live.add_argument("--context", default="", metavar="NAME", help="of the kubeconfig (default: the current one)")
    live.add_argument("--direct", action="store_true", help="connect to the pods, and not through the API server")
    _options(command, options.AuditOptions)


def _inject(command: _Parser) -> None:
    """Put kube-rbac-proxy in front of metrics ports in existing manifests.

    render inject install.yaml --protect '*'
    render inject install.yaml --protect '*' --network-policy
    render inject install.yaml --protect my-operator
    render inject install.yaml --protect deploy/app:8080 --tls cert-manager --monitor
    render inject install.yaml --protect app:9090 --bind-arg=--listen=127.0.0.1:9090
    helm template app ./chart | render inject --protect app --namespace apps
    """
    _manifests(command)
    command.set_defaults(ports=[])
    port = command.add_argument_group(
        "for one port", "They apply to every --protect; if one stands between two, each goes with the one before it."
    )
    flags.add(port, flags.FOR_ONE_PORT, in_order=True)
    flags.add(command.add_argument_group("for every proxy"), flags.FOR_EVERY_PROXY)
    _options(command, options.InjectOptions)
    command.add_argument("--report", metavar="FILE", help="also write the messages here; Helm discards standard error")


def _check(command: _Parser) -> None:
    """Report broken wiring.

    render check install.yaml
    kustomize build config/default | render check --format github
    render check manifests/ --waive service-selects-nothing:webhook
    """
    _manifests(command)
    _format(command, "text", "json", "sarif", "github")
    _options(command, options.CheckOptions)


def _matrix(command: _Parser) -> None:
    """List the ports that nodes must accept.

    render build --provider mco | render matrix
    render matrix manifests/ --format csv > custom-entries.csv
    render matrix manifests/ --against aws.csv
    """
    _manifests(command)
    _format(command, "table", "csv", "json", "yaml", "markdown", "mermaid")
    command.add_argument("--all", action="store_true", help="also the ports on the pod network")
    command.add_argument(
        "--against", metavar="FILE", help="compare with a documented matrix; exit 1 on a port that it lacks"
    )
    command.add_argument(
        "--node-group", action="append", default=[], metavar="NAME=GROUP[,GROUP]", help="where a static pod runs"
    )
    _options(command, options.MatrixOptions)


def _diff(command: _Parser) -> None:
    """Compare by object and field.

    render diff old.yaml new/
    render build prod | render diff golden/prod -
    render diff --base origin/main --format markdown
    """
    command.add_argument(
        "operands", nargs="*", metavar="A B | TARGET", help="two files or folders; with --base, targets"
    )
    command.add_argument("--base", metavar="GIT_REV", help="compare the project with itself at this revision")
    _format(command, "text", "markdown", "json")
    _options(command, options.CompareOptions)


def _test(command: _Parser) -> None:
    """Compare targets with their golden files.

    render test
    render test prod --update
    render test --junit report.xml
    """
    _targets(command)
    command.add_argument("--update", action="store_true", help="record the output as the new golden files")
    command.add_argument("--junit", metavar="FILE", help="write a JUnit report")
    _options(command, options.CompareOptions)


def _images(command: _Parser) -> None:
    """List the images in use, one a line; or what a project needs copied to its mirrors.

    render build prod | render images
    render images --format mirror > mapping.txt && oc image mirror --keep-manifest-list -f mapping.txt
    """
    command.add_argument("operands", nargs="*", metavar="FILE|DIR | TARGET", help="manifests; for `mirror`, targets")
    _format(command, "text", "mirror")
    _options(command, options.LockOptions)


def _lock(command: _Parser) -> None:
    """Write the digest of each tag and remote chart that the targets use into render.lock.

    render lock
    render lock --update
    render lock --update quay.io/brancz/kube-rbac-proxy
    """
    _targets(command)
    command.add_argument(
        "--update",
        action="append",
        nargs="?",
        const="*",
        default=[],
        metavar="IMAGE|CHART",
        help="look a locked tag or chart up again; with no name, all",
    )
    _options(command, options.LockOptions)


def _values(command: _Parser) -> None:
    """Show a target's values, and the file and line that set each.

    render values prod-eu
    render values --provider mco
    """
    command.add_argument("target", nargs="?", metavar="TARGET", help="(default: the only one)")
    _format(command, "table", "json")
    _options(command, options.ValuesOptions)


def _init(command: _Parser) -> None:
    """Start a project that builds and tests at once.

    render init my-operator
    """
    command.add_argument("folder", nargs="?", default=".", metavar="DIR", help="(default: here)")


def _helm_plugin(command: _Parser) -> None:
    """Print the folder of the post-renderer plugin for Helm 4.

    helm plugin install "$(render helm-plugin)"
    helm template app ./chart --post-renderer render --post-renderer-args=--protect=app
    """


def _schema(command: _Parser) -> None:
    """Print the JSON Schema of render.yaml, for editors.

    render schema > render.schema.json
    """


def _completion(command: _Parser) -> None:
    """Print a completion script for a shell.

    source <(render completion bash)
    """
    command.add_argument("shell", choices=("bash", "zsh"))


_COMMANDS: dict[str, Callable[[_Parser], None]] = {
    "build": _build,
    "audit": _audit,
    "inject": _inject,
    "check": _check,
    "matrix": _matrix,
    "diff": _diff,
    "test": _test,
    "images": _images,
    "lock": _lock,
    "values": _values,
    "init": _init,
    "helm-plugin": _helm_plugin,
    "schema": _schema,
    "completion": _completion,
}


def _texts(name: str) -> dict[str, Any]:
    summary, _, examples = (_COMMANDS[name].__doc__ or "").partition("\n\n")
    return {
        "description": summary,
        "epilog": "examples:\n" + "\n".join("  " + line.strip() for line in examples.strip().splitlines()),
    }


def whole() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="render",
        description="Render Kubernetes manifests, put kube-rbac-proxy in front of their metrics, and prove the wiring.",
        epilog="examples:\n  render audit install.yaml\n  render inject install.yaml --protect '*'\n"
        "  render check install.yaml\n  render init my-operator\n\n"
        "exit status: 0 done; 1 error findings, open ports or differences; 2 could not do what was asked",
    )
    parser.add_argument("--version", action="version", version=f"render {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, configure in _COMMANDS.items():
        configure(commands.add_parser(name, help=_texts(name)["description"], **_texts(name)))
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    name, *rest = argv or [""]
    if name not in _COMMANDS:
        if name and not name.startswith("-"):
            raise RenderError(f"there is no command `{name}`", suggest(name, _COMMANDS))
        return whole().parse_args(argv)
    command = _Parser(prog=f"render {name}", **_texts(name))
    _COMMANDS[name](command)
    for option in _TAKE_A_FLAG:  # argparse would take the value for an option of its own.
        while option in rest[:-1]:
            index = rest.index(option)
            rest[index : index + 2] = [f"{option}={rest[index + 1]}"]
    # Mixing files with options takes argparse a slower way, so the usual order is tried first.
    arguments, left_over = command.parse_known_args(rest, argparse.Namespace(command=name))
    return command.parse_intermixed_args(rest, argparse.Namespace(command=name)) if left_over else arguments


def report_file(argv: Sequence[str]) -> str | None:
    """Found before parsing, so that a mistake in the other options reaches the report too."""
    for word, following in zip(argv, [*argv[1:], ""], strict=False):
        if word.partition("=")[0] == "--report" and argv[0] == "inject":
            return word.partition("=")[2] or (None if following.startswith("-") else following)
    return None
