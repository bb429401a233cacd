"""The flags for the options that commands share, and for the settings of a proxy."""

import argparse
from typing import Any, NamedTuple

from render import settings
from render.errors import RenderError
from render.fields import Map


class Flag(NamedTuple):
    names: str
    value: str
    """What it takes, as the help shows it. Empty for a switch."""
    help: str
    repeats: bool = False


# By the option's name in the library. One with no flag, such as `apps`, goes in --config.
OPTIONS = {
    "config": Flag("--config", "FILE", "more options, under their keys in render.yaml"),
    "provider": Flag("--provider", "NAME", "mco, cluster-api, cloudstack or cloudstack-cluster, with no project file"),
    "sources": Flag("--source", "PATH", "a file, folder or chart; without -f, no project file is read", True),
    "values_files": Flag("--values", "FILE", "more values", True),
    "patches": Flag("--patch", "FILE", "one more patch", True),
    "namespace": Flag("-n --namespace", "NAME", "where objects go; only a build moves those that have one"),
    "create_namespace": Flag("--create-namespace", "", "add a Namespace for it"),
    "cluster_scoped": Flag("--cluster-scoped", "KIND", "a custom kind that has no namespace", True),
    "protect": Flag("--protect", "[KIND/]NAME[:PORT]", "a workload and port, or '*' for all", True),
    "network_policy": Flag("--network-policy", "", "NetworkPolicies may close what cannot move to loopback"),
    "keep_going": Flag("--keep-going", "", "protect what can be, report the rest, and exit 1"),
    "existing": Flag("--existing", "FILE", "objects that are already in the cluster; they are only read", True),
    "bundle": Flag("--bundle", "FILE", "the release's images"),
    "images": Flag("--image", "REPOSITORY=NAME", "which of the bundle's images replaces one", True),
    "image_fields": Flag("--image-field", "KIND:PATH", "a further field that holds an image", True),
    "mirrors": Flag("--mirror", "FROM=TO", "where images come from", True),
    "waive": Flag("--waive", "CHECK[:NAME[:PORT]]", "skip a check, or skip it for one object", True),
    "deny": Flag("--deny", "CHECK", "make a check's warnings errors", True),
    "kube_version": Flag("--kube-version", "1.N", "the cluster's version of Kubernetes (default: a current one)"),
    "profile": Flag("--profile", "NAME", "of an OpenShift release (default: self-managed-high-availability)"),
    "feature_set": Flag("--feature-set", "NAME", "of an OpenShift release (default: Default)"),
    "feature_gates": Flag("--feature-gate", "NAME", "of an OpenShift release: a gate that is on", True),
    "mask": Flag("--mask", "PATH", "ignore the values at a path", True),
}
# For the commands that render a project.
PROJECT = {
    "file": Flag("-f --file", "FILE", "the project file (default: render.yaml)"),
    "set": Flag("--set", "a.b=c", "one value", True),
    "offline": Flag("--offline", "", "download nothing; use the cache"),
    "jobs": Flag("-j --jobs", "N", "processes for many targets (default: every core)"),
}
# These two are by the key of a `protect` entry.
FOR_ONE_PORT = {
    "workload": OPTIONS["protect"],
    "listenPort": Flag("--listen-port", "PORT", "the proxy's port (default: 8443 or the next free)"),
    "bindArg": Flag("--bind-arg", "ARG", "the app's flag or variable that binds it to loopback", True),
    "keepBind": Flag("--keep-bind", "", "leave the app's address as it is"),
    "openPaths": Flag("--open-path", "PATH", "a path that serves only health, for probes", True),
    "allowPaths": Flag("--allow-path", "PATH", "a further path that callers with a token may ask for", True),
    "cmd": Flag("--cmd", "WORDS", "the image's own CMD, which `args` would replace"),
    "container": Flag("--container", "NAME", "the container that serves the port"),
    "serviceName": Flag("--service-name", "NAME", "the name of a new Service"),
}
FOR_EVERY_PROXY = {
    "tls": Flag("--tls", "MODE", "self-signed (default), cert-manager, openshift or secret:NAME"),
    "issuer": Flag("--issuer", "[ClusterIssuer/]NAME", "cert-manager's issuer (default: a self-signed one)"),
    "monitor": Flag("--monitor", "", "add a ServiceMonitor"),
    "scraper": Flag("--scraper", "account|prometheus", "whose token monitors send (default: account)"),
    "image": Flag("--proxy-image", "IMAGE", "(default: the bundle's)"),
    "clientCA": Flag("--client-ca", "secret:NAME[/KEY]", "accept client certificates; or configMap:NAME[/KEY]"),
    "cipherSuites": Flag("--cipher-suites", "A,B", "in Go's names"),
    "minTlsVersion": Flag("--min-tls-version", "VERSION", "VersionTLS12 or VersionTLS13"),
    "resourceAttributes": Flag("--resource-attributes", "YAML", "what callers must get: '{resource: services}'"),
    "resources": Flag("--resources", "YAML", "the proxy's own: '{limits: {memory: 64Mi}}'"),
}
_READ_WITH: Map = {
    "jobs": int,
    "listenPort": int,
    "cmd": str.split,
    "cipherSuites": lambda text: text.split(","),
    "resourceAttributes": lambda text: settings.load(text, "--resource-attributes")[0],
    "resources": lambda text: settings.load(text, "--resources")[0],
}


class InOrder(argparse.Action):
    """Keeps --protect and the flags for one port in the order given, since position decides which go together."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        namespace.ports = [*namespace.ports, (self.dest, True if self.nargs == 0 else values)]


def add(group: argparse._ActionsContainer, flags: dict[str, Flag], in_order: bool = False) -> None:
    """A flag that is not given is None."""
    for name, flag in flags.items():
        if flag.value:
            how: Map = {
                "metavar": flag.value,
                "type": _READ_WITH.get(name),
                "action": "append" if flag.repeats else None,
            }
        else:
            how = {"nargs": 0} if in_order else {"action": "store_true", "default": None}
        if in_order:
            how["action"] = InOrder
        group.add_argument(*flag.names.split(), dest=name, help=flag.help + "; may be repeated" * flag.repeats, **how)


def taken_by(options: type) -> dict[str, Flag]:
    return {name: flag for name, flag in OPTIONS.items() if name in options.__annotations__}


def given(arguments: argparse.Namespace, flags: dict[str, Flag]) -> Map:
    found = {name: value for name in flags if (value := getattr(arguments, name, None)) is not None}
    for name in found.keys() & {"images", "mirrors"}:
        found[name] = pairs(found[name], flags[name].names)
    return found


def pairs(texts: list[str], flag: str) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise RenderError(f"{flag} {text} has no `=`", "see --help")
    return dict(text.split("=", 1) for text in texts)


def refuse_others(arguments: argparse.Namespace, used: str, fix: str) -> None:
    """For a form of a command that reads no project, and uses just one of the shared options."""
    shared = OPTIONS | PROJECT
    for name in given(arguments, shared).keys() - {used}:
        raise RenderError(f"{shared[name].names.split()[-1]} has no effect here", fix)
