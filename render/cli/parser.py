"""The commands, their options and their help."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from render.errors import RenderError, suggest
from render.version import __version__

_TAKE_A_FLAG = ("--bind-arg", "--cmd")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=32)
        super().__init__(**options, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        word = message.partition("unrecognized arguments: ")[2].partition(" ")[0].partition("=")[0]
        hint = suggest(word, self._option_string_actions) if word.startswith("--") else ""
        raise RenderError(message, hint if hint.startswith("did you") else f"see `{self.prog} --help`")


class _InOrder(argparse.Action):
    """Keeps --protect and the options for one port in the order given, since position decides which go together."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        namespace.ports = [*namespace.ports, (self.dest, True if self.nargs == 0 else values)]


def _manifests(command: _Parser) -> None:
    command.add_argument("files", nargs="*", metavar="FILE|DIR", help="manifests; - or nothing for standard input")


def _project(command: _Parser) -> None:
    command.add_argument("-f", "--file", metavar="FILE", help="the project file (default: render.yaml)")
    command.add_argument("--bundle", metavar="FILE", help="the release's images, in place of the project's")
    command.add_argument("--values", action="append", default=[], metavar="FILE", help="more values; may be repeated")
    command.add_argument("--set", action="append", default=[], metavar="a.b=c", help="one value; may be repeated")
    _waive(command)
    _judging(command)
    command.add_argument("--offline", action="store_true", help="download nothing; use the cache")
    command.add_argument("-j", "--jobs", type=int, metavar="N", help="processes for many targets (default: every core)")


def _waive(command: _Parser) -> None:
    command.add_argument(
        "--waive",
        action="append",
        default=[],
        metavar="CHECK[:NAME[:PORT]]",
        help="skip a check, or skip it for one object",
    )


def _judging(command: _Parser) -> None:
    command.add_argument(
        "--kube-version", metavar="1.N", help="the cluster's version of Kubernetes (default: a current one)"
    )
    command.add_argument("--deny", action="append", default=[], metavar="CHECK", help="make a check's warnings errors")


def _targets(command: _Parser) -> None:
    command.add_argument(
        "targets", nargs="*", metavar="TARGET", help="names, or patterns such as 'prod-*' (default: all)"
    )


def _config(command: _Parser, holds: str) -> None:
    command.add_argument("--config", metavar="FILE", help=f"{holds}, from a file")
    command.add_argument(
        "-n", "--namespace", default="", help="where objects that carry no namespace will be installed"
    )
    _waive(command)


def _variant(command: _Parser) -> None:
    group = command.add_argument_group("for an OpenShift release")
    group.add_argument(
        "--profile", metavar="NAME", help="the cluster profile (default: self-managed-high-availability)"
    )
    group.add_argument("--feature-set", metavar="NAME", help="(default: Default)")
    group.add_argument("--feature-gate", action="append", default=[], metavar="NAME", help="a gate that is on")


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
    command.add_argument(
        "--provider", metavar="NAME", help="mco, cluster-api, cloudstack or cloudstack-cluster, with no project file"
    )
    _project(command)


def _audit(command: _Parser) -> None:
    """List every metrics endpoint, and how each open one would be closed.

    render audit install.yaml
    helm template app ./chart | render audit --format markdown
    """
    _manifests(command)
    _format(command, "table", "markdown", "json")
    _config(command, "`apps` and `waive`")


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
    port.add_argument(
        "--protect",
        action=_InOrder,
        metavar="[KIND/]NAME[:PORT]",
        help="the workload and port, or '*' for all; may be repeated",
    )
    port.add_argument(
        "--listen-port",
        dest="listenPort",
        action=_InOrder,
        type=int,
        metavar="PORT",
        help="the proxy's port (default: 8443 or the next free)",
    )
    port.add_argument(
        "--bind-arg",
        dest="bindArg",
        action=_InOrder,
        metavar="ARG",
        help="the app's flag or variable that binds it to loopback",
    )
    port.add_argument("--keep-bind", dest="keepBind", action=_InOrder, nargs=0, help="leave the app's address as it is")
    port.add_argument(
        "--open-path",
        dest="openPaths",
        action=_InOrder,
        metavar="PATH",
        help="a path that serves only health, for probes",
    )
    port.add_argument(
        "--allow-path",
        dest="allowPaths",
        action=_InOrder,
        metavar="PATH",
        help="a further path that callers with a token may ask for",
    )
    port.add_argument(
        "--cmd",
        action=_InOrder,
        type=str.split,
        metavar="WORDS",
        help="the image's own CMD, which `args` would replace",
    )
    port.add_argument("--container", action=_InOrder, metavar="NAME", help="the container that serves the port")
    port.add_argument(
        "--service-name", dest="serviceName", action=_InOrder, metavar="NAME", help="the name of a new Service"
    )
    proxy = command.add_argument_group("for every proxy")
    proxy.add_argument("--tls", metavar="MODE", help="self-signed (default), cert-manager, openshift or secret:NAME")
    proxy.add_argument(
        "--issuer", metavar="[ClusterIssuer/]NAME", help="cert-manager's issuer (default: a self-signed one)"
    )
    proxy.add_argument("--monitor", action="store_true", help="add a ServiceMonitor")
    proxy.add_argument(
        "--scraper", choices=("account", "prometheus"), help="whose token monitors send (default: account)"
    )
    proxy.add_argument(
        "--network-policy",
        dest="networkPolicy",
        action="store_true",
        help="close by NetworkPolicy what cannot move to loopback",
    )
    proxy.add_argument("--proxy-image", dest="image", metavar="IMAGE", help="(default: the bundle's)")
    proxy.add_argument(
        "--client-ca",
        dest="clientCA",
        metavar="secret:NAME[/KEY]",
        help="accept client certificates; or configMap:NAME[/KEY]",
    )
    proxy.add_argument(
        "--cipher-suites", dest="cipherSuites", type=lambda text: text.split(","), metavar="A,B", help="in Go's names"
    )
    proxy.add_argument(
        "--min-tls-version", dest="minTlsVersion", metavar="VERSION", help="VersionTLS12 or VersionTLS13"
    )
    proxy.add_argument(
        "--resource-attributes",
        dest="resourceAttributes",
        metavar="YAML",
        help="what callers must be able to get: '{resource: services}'",
    )
    proxy.add_argument("--resources", metavar="YAML", help="the proxy's own: '{limits: {memory: 64Mi}}'")
    _config(command, "`protect` entries and other settings")
    command.add_argument("--bundle", metavar="FILE", help="pin images, the proxy's too, to this release's")
    command.add_argument(
        "--image",
        dest="images",
        action="append",
        default=[],
        metavar="REPOSITORY=NAME",
        help="which of the bundle's images replaces one",
    )
    command.add_argument("--mirror", action="append", default=[], metavar="FROM=TO", help="point images at a mirror")
    _judging(command)
    command.add_argument("--report", metavar="FILE", help="also write the messages here; Helm discards standard error")


def _check(command: _Parser) -> None:
    """Report broken wiring.

    render check install.yaml
    kustomize build config/default | render check --format github
    render check manifests/ --waive service-selects-nothing:webhook
    """
    _manifests(command)
    _format(command, "text", "json", "sarif", "github")
    _config(command, "`apps`, `waive`, `deny` and other settings")
    command.add_argument("--mirror", action="append", default=[], metavar="FROM=TO", help="for `image-unmirrored`")
    _variant(command)
    _judging(command)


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
    _config(command, "`apps`")
    _variant(command)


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
    command.add_argument("--mask", action="append", default=[], metavar="PATH", help="ignore the values at a path")
    _format(command, "text", "markdown", "json")
    _project(command)


def _test(command: _Parser) -> None:
    """Compare targets with their golden files.

    render test
    render test prod --update
    render test --junit report.xml
    """
    _targets(command)
    command.add_argument("--update", action="store_true", help="record the output as the new golden files")
    command.add_argument("--mask", action="append", default=[], metavar="PATH", help="ignore the values at a path")
    command.add_argument("--junit", metavar="FILE", help="write a JUnit report")
    _project(command)


def _images(command: _Parser) -> None:
    """List the images in use, one a line; or what a project needs copied to its mirrors.

    render build prod | render images
    render images --format mirror > mapping.txt && oc image mirror --keep-manifest-list -f mapping.txt
    """
    command.add_argument("operands", nargs="*", metavar="FILE|DIR | TARGET", help="manifests; for `mirror`, targets")
    _format(command, "text", "mirror")
    command.add_argument("--image-field", action="append", default=[], metavar="KIND:PATH", help="a further field")
    _project(command)


def _lock(command: _Parser) -> None:
    """Write the digest of each tag that the targets use into render.lock.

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
        metavar="IMAGE",
        help="look a locked tag up again; with no IMAGE, all",
    )
    _project(command)


def _values(command: _Parser) -> None:
    """Show a target's values, and the file and line that set each.

    render values prod-eu
    """
    command.add_argument("target", nargs="?", metavar="TARGET", help="(default: the only one)")
    _format(command, "table", "json")
    _project(command)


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
