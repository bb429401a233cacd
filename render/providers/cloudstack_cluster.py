"""The Cluster API objects for an EKS Anywhere cluster on CloudStack."""

from __future__ import annotations

import re
from functools import cache
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from msgspec import Meta, to_builtins

from render import reference, stream
from render.errors import Position, RenderError
from render.fields import Map, maps, string, strings
from render.files import read_text, shipped
from render.providers import Context, Plan, Provider, Settings, cluster_file
from render.providers import cluster_nodes as nodes
from render.providers.cluster_file import ClusterFile, Machine
from render.providers.cluster_nodes import CIPHER_SUITE, arguments, sparse
from render.wiring.binds import split_address
from render.yamlio.scalars import as_text
from render.yamlio.writer import dump

_TEMPLATES = shipped("templates", "cloudstack-cluster")
_ANNOTATION = "cloudstack.anywhere.eks.amazonaws.com/v1alpha1"
_AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml"
_KUBE_VIP = "/etc/kubernetes/manifests/kube-vip.yaml"
# From Kubernetes 1.29, admin.conf has no rights until kubeadm has reached the API server through kube-vip.
_FIRST_NODE_FIX = (
    f"if test -f /run/kubeadm/kubeadm.yaml; then sed -i '/ path: /s,/admin.conf,/super-admin.conf,' {_KUBE_VIP}; fi"
)


class Values(Settings):
    cluster: str
    eksd_release: str = ""
    revision: Annotated[int, Meta(ge=1)] = 1
    """Ends the names of the templates. They cannot be changed in place, so a change needs the next number."""


class Distro(NamedTuple):
    """What an EKS Distro release pins."""

    images: dict[str, Map]
    etcd_version: str
    etcd_url: str

    @property
    def version(self) -> str:
        return str(self.images["kube-apiserver"]["imageTag"])

    @property
    def minor(self) -> int:
        return _numbers(self.version)[1]


def plan(context: Context, values: Values) -> Plan:
    cluster = cluster_file.load(*context.read("cluster"))
    spec, control_plane = cluster.spec, cluster.spec.control_plane_configuration
    distro = cache(lambda version: _distro(context, cluster, version))
    host, port = _endpoint(cluster)
    booting = nodes.Nodes(spec, _no_proxy(cluster, f"[{host}]:{port}" if ":" in host else f"{host}:{port}"))
    variables: Map = {
        "name": cluster.name,
        "namespace": context.namespace or "eksa-system",
        "revision": values.revision,
        "endpoint": {"host": host, "port": port},
        "network": to_builtins(spec.cluster_network),
        "failure_domains": [
            (
                sparse(
                    {"name": each.name, "zone": to_builtins(each.zone), "domain": each.domain, "account": each.account}
                ),
                each.credentials_ref,
            )
            for each in cluster.zones
        ],
        "control_plane": {
            "count": control_plane.count,
            "version": distro(spec.kubernetes_version).version,
            "max_surge": control_plane.upgrade_rollout_strategy.rolling_update.max_surge
            if control_plane.upgrade_rollout_strategy
            else 1,
            "kubeadm": _control_plane(context, cluster, booting, distro(spec.kubernetes_version), host),
            "machine": _machine(cluster.machines[control_plane.machine_group_ref.name]),
        },
        "etcd": _etcd(cluster, booting, distro(spec.kubernetes_version)),
        "workers": [
            {
                **to_builtins(group),
                "version": distro(group.kubernetes_version or spec.kubernetes_version).version,
                "kubeadm": {"joinConfiguration": booting.registration(group), **booting.kubeadm(group, machine, [])},
                "machine": _machine(machine),
            }
            for group in spec.worker_node_group_configurations
            for machine in [cluster.machines[group.machine_group_ref.name]]
        ],
    }
    return Plan(context.render(_TEMPLATES / "cluster.yaml.j2", **variables), sets_namespace=True)


def _numbers(version: str) -> list[int]:
    return reference.version_numbers(version)[:2]


def _release(context: Context, cluster: ClusterFile, version: str) -> Map:
    """The bundle's entry for one Kubernetes version."""
    wanted = context.values.data.get("kubeVersion")
    if wanted is not None and as_text(wanted).removeprefix("v") != cluster.spec.kubernetes_version:
        raise RenderError(
            "`kubeVersion` differs from the cluster file's `kubernetesVersion`",
            "drop `kubeVersion`",
            context.values.position(("kubeVersion",)),
        )
    if not context.bundle_for(None).release:
        raise RenderError(
            "this provider needs an EKS Anywhere bundle", "give the release's Bundles file with `bundle` or --bundle"
        )
    try:
        return context.bundle_for(version).release
    except RenderError as error:
        raise cluster.document.error(error.cause, error.fix, "spec", "kubernetesVersion") from None


def _distro(context: Context, cluster: ClusterFile, version: str) -> Distro:
    url = string(_release(context, cluster, version), "eksD", "manifestUrl")
    # The value stands for the cluster's own version. A worker group on another one takes the bundle's URL.
    text, name = (
        context.read("eksdRelease", url) if version == cluster.spec.kubernetes_version else context.read("", url)
    )
    components = [each for release in stream.parse(text, name) for each in maps(release.data, "status", "components")]
    assets = [asset for component in components for asset in maps(component, "assets")]
    images = {}
    for key in ("kube-apiserver", "etcd", "coredns"):
        uri = next((string(asset, "image", "uri") for asset in assets if asset.get("name") == f"{key}-image"), "")
        if not (image := reference.parse(context.mirror(uri))) or len(_numbers(image.tag)) < 2:
            raise RenderError(f"has no {key}-image", "give an EKS Distro release manifest", Position(name))
        images[key] = {"imageRepository": image.repository.rpartition("/")[0], "imageTag": image.tag}
    etcd = next((each for each in components if each.get("name") == "etcd"), {})
    archives = [
        string(asset, "archive", "uri") for asset in maps(etcd, "assets") if strings(asset, "arch") == ["amd64"]
    ]
    distro = Distro(images, string(etcd, "gitTag").removeprefix("v"), next(filter(None, archives), ""))
    if _numbers(distro.version) != _numbers(version):
        raise RenderError(
            f"is the release of {distro.version}, but the cluster asks for {version}",
            "give the release of that version",
            Position(name),
        )
    return distro


def _endpoint(cluster: ClusterFile) -> tuple[str, int]:
    given = cluster.spec.control_plane_configuration.endpoint.host
    host, port = split_address(given) or (given.strip("[]"), 6443)
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F:]*:[0-9a-fA-F]*:[0-9a-fA-F:]*", host) or not 0 < port < 65536:
        raise cluster.document.error(
            "the endpoint is not HOST or HOST:PORT",
            "correct it",
            "spec",
            "controlPlaneConfiguration",
            "endpoint",
            "host",
        )
    return host, port


def _no_proxy(cluster: ClusterFile, endpoint: str) -> list[str]:
    network, proxy = cluster.spec.cluster_network, cluster.spec.proxy_configuration
    if not proxy:
        return []
    try:
        cloudstack = [urlsplit(zone.management_api_endpoint).hostname for zone in cluster.zones]
    except ValueError:
        raise cluster.document.error("a zone's `managementApiEndpoint` is not a URL", "correct it") from None
    return [
        *network.pods.cidr_blocks,
        *network.services.cidr_blocks,
        *proxy.no_proxy,
        "localhost",
        "127.0.0.1",
        ".svc",
        *filter(None, cloudstack),
        endpoint,
    ]


def _machine(machine: Machine) -> Map:
    disk = machine.disk_offering
    described = (
        {"mountpath": disk.mount_path, "device": disk.device, "filesystem": disk.filesystem, "label": disk.label}
        if disk
        else {}
    )
    notes = {f"{key}.diskoffering": value for key, value in described.items()}
    notes["symlinks"] = ",".join(sorted(f"{link}:{target}" for link, target in machine.symlinks.items()))
    spec = {
        "template": to_builtins(machine.template),
        "offering": to_builtins(machine.compute_offering),
        "diskOffering": disk and {**to_builtins(disk), "customSizeInGB": disk.custom_size},
        "affinity": machine.affinity,
        "affinityGroupIDs": machine.affinity_group_ids,
        "details": machine.user_custom_details,
    }
    return {
        "annotations": {f"{key}.{_ANNOTATION}": value for key, value in sparse(notes).items()},
        "spec": sparse(spec),
    }


def _control_plane(context: Context, cluster: ClusterFile, booting: nodes.Nodes, distro: Distro, host: str) -> Map:
    spec, group = cluster.spec, cluster.spec.control_plane_configuration
    files = [nodes.file(_AUDIT_POLICY, group.audit_policy_content or read_text(_TEMPLATES / "audit-policy.yaml"))]
    if not group.skip_load_balancer_deployment:
        image = context.mirror(context.bundle_for(spec.kubernetes_version).image("kube-vip"))
        [pod] = context.render(_TEMPLATES / "kube-vip.yaml.j2", image=image, address=host)
        files.insert(0, nodes.file(_KUBE_VIP, dump(pod.data)))
    kubeadm = booting.kubeadm(group, cluster.machines[group.machine_group_ref.name], files)
    if distro.minor >= 29 and not group.skip_load_balancer_deployment:
        kubeadm["preKubeadmCommands"].append(_FIRST_NODE_FIX)
    registration = booting.registration(group)
    return {
        "clusterConfiguration": _cluster_configuration(cluster, distro),
        "initConfiguration": registration,
        "joinConfiguration": registration,
        **kubeadm,
    }


def _cluster_configuration(cluster: ClusterFile, distro: Distro) -> Map:
    spec, group = cluster.spec, cluster.spec.control_plane_configuration
    secure = {"tls-cipher-suites": CIPHER_SUITE}
    given = dict(group.api_server_extra_args)
    if spec.pod_iam_config:
        given["service-account-issuer"] = ",".join(
            filter(None, (given.get("service-account-issuer"), spec.pod_iam_config.service_account_issuer))
        )
    api_server: dict[str, object] = {
        "cloud-provider": "external" if distro.minor < 33 else None,  # 1.33 removed the flag.
        "audit-policy-file": _AUDIT_POLICY,
        "audit-log-path": "/var/log/kubernetes/api-audit.log",
        "audit-log-maxage": 30,
        "audit-log-maxbackup": 10,
        "audit-log-maxsize": 512,
        "profiling": "false",
        **dict(sorted((secure | given).items())),
    }
    mounted = (("audit-policy", _AUDIT_POLICY, "File"), ("audit-log-dir", "/var/log/kubernetes", "DirectoryOrCreate"))
    volumes = [
        {"name": name, "hostPath": path, "mountPath": path, "pathType": kind, "readOnly": kind == "File"}
        for name, path, kind in mounted
    ]
    pki = "/etc/kubernetes/pki"
    external = {
        "endpoints": ["https://placeholder:2379"],  # The control plane's controller puts in the real ones.
        "caFile": f"{pki}/etcd/ca.crt",
        "certFile": f"{pki}/apiserver-etcd-client.crt",
        "keyFile": f"{pki}/apiserver-etcd-client.key",
    }
    local = {**distro.images["etcd"], "extraArgs": arguments({"cipher-suites": CIPHER_SUITE})}
    mask = spec.cluster_network.nodes.cidr_mask_size or None
    return sparse(
        {
            "featureGates": {"EtcdLearnerMode": False} if 29 <= distro.minor < 33 else None,
            "imageRepository": distro.images["kube-apiserver"]["imageRepository"],
            "etcd": {"external": external} if spec.external_etcd_configuration else {"local": local},
            "dns": distro.images["coredns"],
            "apiServer": sparse(
                {"certSANs": group.cert_sans, "extraArgs": arguments(api_server), "extraVolumes": volumes}
            ),
            "controllerManager": {
                "extraArgs": arguments(
                    {"cloud-provider": "external", "profiling": "false", "node-cidr-mask-size": mask, **secure}
                )
            },
            "scheduler": {"extraArgs": arguments({"profiling": "false", **secure})},
        }
    )


def _etcd(cluster: ClusterFile, booting: nodes.Nodes, distro: Distro) -> Map | None:
    spec = cluster.spec
    if not (etcd := spec.external_etcd_configuration):
        return None
    machine, proxy, mirror = (
        cluster.machines[etcd.machine_group_ref.name],
        spec.proxy_configuration,
        spec.registry_mirror_configuration,
    )
    url = distro.etcd_url if _numbers(spec.eksa_version) >= [0, 19] else ""  # Older etcdadm controllers lack the field.
    config = {
        "format": "cloud-config",
        "cloudInitConfig": sparse({"version": distro.etcd_version, "installDir": "/usr/bin", "etcdReleaseURL": url}),
        # The bootstrap provider runs `preEtcdadmCommands` only when it is told to install etcdadm itself.
        "etcdadmBuiltin": False,
        "etcdadmInstallCommands": ["echo etcdadm is already in the image"],
        "preEtcdadmCommands": nodes.etcd_commands(machine),
        "cipherSuites": CIPHER_SUITE,
        "users": nodes.users(machine),
        "proxy": proxy
        and {"httpProxy": proxy.http_proxy, "httpsProxy": proxy.https_proxy, "noProxy": booting.no_proxy},
        "registryMirror": mirror
        and sparse(
            {"endpoint": nodes.mirror_endpoints(mirror).get(nodes.CORE_REGISTRY), "caCert": mirror.ca_cert_content}
        ),
    }
    return {"count": etcd.count, "config": sparse(config), "machine": _machine(machine)}


PROVIDER = Provider(Values, plan)
