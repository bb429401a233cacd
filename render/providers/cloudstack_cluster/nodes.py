"""What a CloudStack node runs and writes as it boots. Every value is quoted for the language that it lands in."""

import json
import re
from base64 import b64encode
from shlex import quote
from typing import Any

from msgspec import Struct, to_builtins

from render.fields import Map
from render.providers.cloudstack_cluster.cluster_file import Disk, Machine, Mirror, NodeGroup, Spec
from render.wiring.binds import join_address
from render.yamlio.writer import dump

CIPHER_SUITE = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
CORE_REGISTRY = "public.ecr.aws"

# cloud-init fills these in on the node. They get their braces last, once those in the user's text are disarmed.
_OWN = "\ufdd1"
_HOSTNAME = f"{_OWN}ds.meta_data.hostname{_OWN}"
_INSTANCE = f"{_OWN}ds.meta_data.instance_id{_OWN}"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PATCHES = "/etc/kubernetes/patches"
_CERTS = "/etc/containerd/certs.d"
_CONTAINERD_ADDITION = "/etc/containerd/config_append.toml"
WRITE_HOSTS = (
    f"printf '%s\\n' '::1 ipv6-localhost ipv6-loopback' '127.0.0.1 localhost' \"127.0.0.1 {_HOSTNAME}\" >/etc/hosts"
)
_SET_HOSTNAME = [f'hostname "{_HOSTNAME}"', WRITE_HOSTS, f'echo "{_HOSTNAME}" >/etc/hostname']


def sparse(fields: Map) -> Map:
    """Without the empty fields, which the API server rejects or defaults."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def seconds(duration: str) -> float:
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([0-9]*\.?[0-9]+)(ms|s|m|h)", duration))


def for_cloud_init(config: Any) -> Any:
    """cloud-init runs all of a node's configuration through Jinja before it reads it as YAML."""
    if isinstance(config, dict):
        return {key: for_cloud_init(value) for key, value in config.items()}
    if isinstance(config, list):
        return [for_cloud_init(item) for item in config]
    if not isinstance(config, str):
        return config
    text = re.sub(r"\{(?=[{%#])", "{%raw%}{{%endraw%}", config)  # It has no quotes, for YAML to double.
    return re.sub(rf"{_OWN}(ds\.meta_data\.(?:hostname|instance_id)){_OWN}", r"{{ \1 }}", text)


def arguments(flags: dict[str, object]) -> list[Map]:
    return [{"name": name, "value": str(value)} for name, value in sparse(flags).items()]


def file(path: str, content: str, **more: str) -> Map:
    return {"path": path, "owner": "root:root", **more, "content": content}


class Nodes(Struct, frozen=True):
    spec: Spec
    no_proxy: list[str]
    login: dict[str, str]
    """The `username` and `password` for the registry mirror, if it wants them."""

    def kubeadm(self, group: NodeGroup, machine: Machine, own_files: list[Map]) -> Map:
        """The part of a KubeadmConfig that control plane and workers have in common."""
        mirror, disk = self.spec.registry_mirror_configuration, machine.disk_offering
        commands = ["swapoff -a"]
        if mirror:
            commands.append(f"cat {_CONTAINERD_ADDITION} >>/etc/containerd/config.toml")
        if mirror or self.spec.proxy_configuration:
            commands += ["systemctl daemon-reload", "systemctl restart containerd"]
        return sparse(
            {
                "format": "cloud-config",
                "files": [
                    *self._kubelet_files(group),
                    *own_files,
                    *self._proxy_files(),
                    *(_mirror_files(mirror, self.login) if mirror else ()),
                ],
                "preKubeadmCommands": commands + _SET_HOSTNAME + _link_commands(machine),
                "diskSetup": disk and _disk_setup(disk),
                "mounts": disk and [[f"LABEL={disk.label}", disk.mount_path]],
                "users": users(machine),
            }
        )

    def registration(self, group: NodeGroup) -> Map:
        """An `initConfiguration` or `joinConfiguration`."""
        flags: dict[str, object] = {"provider-id": f"cloudstack:///'{_INSTANCE}'"}
        if group.kubelet_configuration is None:  # Flags would override the user's configuration file.
            flags |= {
                "read-only-port": 0,
                "anonymous-auth": "false",
                "resolv-conf": self._resolv_conf,
                "tls-cipher-suites": CIPHER_SUITE,
            }
        flags["node-labels"] = ",".join(sorted(f"{key}={value}" for key, value in group.labels.items()))
        node = {
            "name": _HOSTNAME,
            "criSocket": "/var/run/containerd/containerd.sock",
            "kubeletExtraArgs": arguments(flags),
            "taints": to_builtins(group.taints),
        }
        patches = None if group.kubelet_configuration is None else {"directory": _PATCHES}
        return sparse({"nodeRegistration": sparse(node), "patches": patches})

    @property
    def _resolv_conf(self) -> str:
        return self.spec.cluster_network.dns.resolv_conf.path

    def _kubelet_files(self, group: NodeGroup) -> list[Map]:
        if group.kubelet_configuration is None:
            return []
        config = {
            **sparse({"resolvConf": self._resolv_conf, "tlsCipherSuites": [CIPHER_SUITE]}),
            **group.kubelet_configuration,
        }
        return [file(f"{_PATCHES}/kubeletconfiguration0+strategic.yaml", dump(config), permissions="0644")]

    def _proxy_files(self) -> list[Map]:
        if not (proxy := self.spec.proxy_configuration):
            return []
        variables = {
            "HTTP_PROXY": proxy.http_proxy,
            "HTTPS_PROXY": proxy.https_proxy,
            "NO_PROXY": ",".join(self.no_proxy),
        }
        # systemd reads C escapes in double quotes, and takes % for a specifier.
        lines = [f"Environment={_string(f'{name}={value}').replace('%', '%%')}\n" for name, value in variables.items()]
        return [file("/etc/systemd/system/containerd.service.d/http-proxy.conf", "[Service]\n" + "".join(lines))]


def bare_key(key: str) -> str:
    """A key's comment is left out: it often names a person, and a change to it would replace every node."""
    words = key.split()
    return " ".join(words[:2]) if words[0].startswith(("ssh-", "ecdsa-", "sk-")) else key.strip()


def users(machine: Machine) -> list[Map]:
    return [
        sparse(
            {
                "name": user.name,
                "sshAuthorizedKeys": [bare_key(key) for key in user.ssh_authorized_keys if key.strip()],
                "sudo": "ALL=(ALL) NOPASSWD:ALL",
            }
        )
        for user in machine.users
    ]


def etcd_commands(machine: Machine) -> list[str]:
    """etcdadm has no `diskSetup`, so its nodes prepare their disk by hand."""
    disk = machine.disk_offering
    on_the_disk = [disk_command(disk.device, disk.filesystem, disk.mount_path)] if disk else []
    return ["swapoff -a", *_SET_HOSTNAME, *on_the_disk, *_link_commands(machine)]


def disk_command(device: str, filesystem: str, mount_path: str) -> str:
    fields = (f"{device}1", mount_path, filesystem)
    entry = " ".join("".join(f"\\{ord(char):03o}" if char in " \t\n\\" else char for char in each) for each in fields)
    partition, folder, filesystem = map(quote, fields)
    steps = (
        f"echo type=83 | sfdisk {quote(device)}",
        f"mkfs -t {filesystem} {partition}",
        f"mkdir -p {folder}",
        f"printf '%s defaults 0 2\\n' {quote(entry)} >>/etc/fstab",
        f"mount {folder}",
    )
    return " && ".join(steps)


def _link_commands(machine: Machine) -> list[str]:
    return [link_command(link, target) for link, target in sorted(machine.symlinks.items())]


def link_command(link: str, target: str) -> str:
    """Puts a link in place of a folder, which is kept under another name. A second run does nothing."""
    link, target = quote(link.rstrip("/")), quote(target)
    return (
        f'test -L {link} || {{ test ! -e {link} || mv {link} "$(mktemp -u {link}-XXXXXXXXXX)"; '
        f"mkdir -p {target} && ln -s {target} {link}; }}"
    )


def _disk_setup(disk: Disk) -> Map:
    filesystem = {"device": f"{disk.device}1", "filesystem": disk.filesystem, "label": disk.label, "overwrite": False}
    return {
        "partitions": [{"device": disk.device, "layout": True, "overwrite": False, "tableType": "gpt"}],
        "filesystems": [{**filesystem, "extraOpts": ["-E", "lazy_itable_init=1,lazy_journal_init=1"]}],
    }


def mirror_host(mirror: Mirror) -> str:
    return join_address(mirror.endpoint, mirror.port or 443)


def mirror_endpoints(mirror: Mirror) -> dict[str, str]:
    """For each registry that is mirrored, where its API is."""
    paths = {each.registry: each.namespace for each in mirror.oci_namespaces} or {CORE_REGISTRY: ""}
    return {
        registry: f"{mirror_host(mirror)}/v2/{path.strip('/')}".rstrip("/") for registry, path in sorted(paths.items())
    }


def _mirror_files(mirror: Mirror, login: dict[str, str]) -> list[Map]:
    host = mirror_host(mirror)
    ca_file = f"{_CERTS}/{host}/ca.crt"
    trust, files = [], []
    if mirror.ca_cert_content:
        trust.append(f"ca = {_string(ca_file)}")
        files.append(file(ca_file, mirror.ca_cert_content))
    if mirror.insecure_skip_verify:
        trust.append("skip_verify = true")
    files.append(
        file(_CONTAINERD_ADDITION, f'[plugins."io.containerd.grpc.v1.cri".registry]\n  config_path = "{_CERTS}"\n')
    )
    for registry, endpoint in {host: f"{host}/v2", **mirror_endpoints(mirror)}.items():
        settings = "".join(
            f"  {line}\n" for line in ('capabilities = ["pull", "resolve"]', "override_path = true", *trust)
        )
        content = f"server = {_string(f'https://{registry}')}\n\n[host.{_string(f'https://{endpoint}')}]\n{settings}"
        if login:
            basic = b64encode(f"{login['username']}:{login['password']}".encode(errors="replace")).decode()
            content += f'[host.{_string(f"https://{endpoint}")}.header]\n  authorization = "Basic {basic}"\n'
        files.append(file(f"{_CERTS}/{registry}/hosts.toml", content))
    return files


def _string(text: str) -> str:
    """A double-quoted string, as both TOML and systemd read one."""
    return json.dumps(text, ensure_ascii=False)
