"""What a node's configuration means, so that EKS Anywhere's spelling of it and ours compare as equal."""

import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from render.errors import RenderError
from render.fields import Map, canonical, clone, mapping, maps, string
from render.providers.cloudstack_cluster import nodes
from render.providers.cloudstack_cluster.control_plane import AUDIT_POLICY, FIRST_NODE_FIX, default_audit_policy
from render.yamlio.split import load_all

# Values that mean the same as no value.
_DEFAULTS = {
    "readOnly": False,
    "overwrite": False,
    "etcdadmBuiltin": False,
    "customSizeInGB": 0,
    "format": "cloud-config",
    "imagePullPolicy": "IfNotPresent",
    "affinity": "no",
}
_LAST_ONE_WINS = ("audit-", "profiling", "cloud-provider")
_UNORDERED = ("kubeletExtraArgs", "extraVolumes", "env")
_EKS_ANYWHERE_POLICIES = {"ceb5b780d5eb4c25", "02531a25f9df59ab"}
"""Digests of the audit policies that EKS Anywhere gives a cluster whose file names no policy."""

_BETWEEN = "\n\0\n"
_NODE = r"\{\{ ds\.meta_data\.hostname \}\}"
# How EKS Anywhere spells a command, and the same in our words. `\n` stands between two commands.
_COMMANDS: tuple[tuple[str, Callable[[re.Match[str]], str]], ...] = (
    (r"sudo (systemctl .*)", lambda found: found[1]),
    (r"(cat \S+) >> (\S+)", lambda found: f"{found[1]} >>{found[2]}"),
    (
        r'echo "::1 ipv6-localhost ipv6-loopback" >/etc/hosts\n'
        rf'echo "127\.0\.0\.1 localhost" >>/etc/hosts\necho "127\.0\.0\.1 {_NODE}" >>/etc/hosts',
        lambda found: nodes.for_cloud_init(nodes.WRITE_HOSTS),
    ),
    (
        r"if \[ ! -L (\S+) \] ; then mv \1 \1-\$\(tr [^()]*\) ; mkdir -p (\S+) && ln -s \2 \1 ; else echo [^;]*; fi",
        lambda found: nodes.link_command(*found.groups()),
    ),
    (
        r'echo "type=83" \| sfdisk (\S+) && mkfs -t (\S+) (?:\1)1 && mkdir -p (\S+)'
        r" && echo (?:\1)1 \3 \2 defaults 0 2 >> /etc/fstab && mount \3",
        lambda found: nodes.disk_command(*found.groups()),
    ),
    (
        r"if \[ -f /run/kubeadm/kubeadm\.yaml \]; then sed -i 's#[^#]*/admin\.conf#[^#]*/super-admin\.conf#' \S+; fi",
        lambda found: FIRST_NODE_FIX,
    ),
)


def meaning(node: Any, key: str = "") -> Any:
    """`key` is the one under which the node stands."""
    if not isinstance(node, list | dict):
        return node.strip() if key == "caCert" and isinstance(node, str) else node
    if key in ("preKubeadmCommands", "preEtcdadmCommands"):
        return _script(node)
    if key == "etcdadmInstallCommands":
        return [each for each in node if not re.fullmatch(r"echo [^;&|<>$`\n]*", str(each))]
    if key == "files":
        return [_file(each) for each in sorted(maps(node), key=lambda file: string(file, "path"))]
    if key == "sshAuthorizedKeys":
        return [nodes.bare_key(str(each)) for each in node if str(each).strip()]
    if key in ("details", "featureGates"):  # Their keys are the user's, and have no defaults.
        return node
    if key == "extraArgs":
        return _flags(maps(node))
    if isinstance(node, list):
        items = [meaning(item) for item in node]
        return sorted(items, key=lambda item: string(item, "name")) if key in _UNORDERED else items
    fields = {name: meaning(value, name) for name, value in node.items()}
    return nodes.sparse({name: value for name, value in fields.items() if value != _DEFAULTS.get(name)})


def _flags(given: list[Map]) -> Map:
    """EKS Anywhere repeats a flag of its own that the user sets too."""
    flags: Map = {}
    for name, value in ((string(each, "name"), string(each, "value")) for each in given):
        earlier = [] if name.startswith(_LAST_ONE_WINS) else flags.get(name, [])
        flags[name] = sorted([*earlier, *value.split(",")]) if name == "feature-gates" else [*earlier, value]
    return flags


def _file(file: Map) -> Map:
    content = _content(string(file, "path"), string(file, "content"))
    return {"owner": "root:root", **meaning(file), "content": content}


def _script(commands: Iterable[Any]) -> list[str]:
    script = _BETWEEN + _BETWEEN.join(str(each).strip() for each in commands) + _BETWEEN
    for pattern, ours in _COMMANDS:
        however_spaced = pattern.replace(" ", r"\s+").replace(r"\n", _BETWEEN)
        script = re.sub(f"(?<={_BETWEEN}){however_spaced}(?={_BETWEEN})", ours, script)
    return [each for each in script.split(_BETWEEN) if each]


def _content(path: str, text: str) -> Any:
    with suppress(RenderError, tomllib.TOMLDecodeError):
        if path.endswith(".toml"):
            return tomllib.loads(text)
        if path.endswith("/encryption-config.yaml"):  # Go writes `1m` as `1m0s`.
            text = re.sub(r"(?m)(?<=timeout: )[0-9.hms]+$", lambda found: str(nodes.seconds(found[0])), text)
        if path.endswith(".yaml"):
            # In a pod, what is empty is not set. In a kubelet's configuration, it may override a default.
            return [meaning(each) if string(each, "kind") == "Pod" else each for each in _yaml(text)]
    return text.strip()


def _yaml(text: str) -> list[Any]:
    return [data for data, _ in load_all(text, "")]


def with_our_audit_policy(config: Map) -> Map:
    """A copy of a control plane's configuration, in which EKS Anywhere's default policy has become our own."""
    copy: Map = clone(config)
    for file in maps(copy, "files"):
        with suppress(RenderError):
            if file.get("path") == AUDIT_POLICY and _digest(_yaml(string(file, "content"))) in _EKS_ANYWHERE_POLICIES:
                file["content"] = default_audit_policy()
    return copy


def _digest(documents: list[Any]) -> str:
    policy = {key: value for key, value in mapping(documents, 0).items() if key not in ("apiVersion", "kind")}
    return sha256(canonical(meaning(policy)).encode()).hexdigest()[:16]
