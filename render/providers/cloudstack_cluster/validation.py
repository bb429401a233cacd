"""What EKS Anywhere's validators refuse in a cluster file, beyond its shape."""

import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from render.errors import RenderError
from render.fields import FieldPath, dig, format_path
from render.kube import names
from render.kube.document import Document
from render.kube.schema.rules.formats import is_ip
from render.providers.cloudstack_cluster.cluster_file import ClusterFile, Machine, NodeGroup, Spec
from render.providers.cloudstack_cluster.distro import major_minor
from render.wiring.binds import split_address
from render.yamlio.split import load_all

Fault = tuple[FieldPath, str, str]
"""A field below `spec`, what is wrong with it, and the fix."""

_PLANE = "controlPlaneConfiguration"
_WORKERS = "workerNodeGroupConfigurations"
_MOST_SKEW = 2
_MOST_NODE_BITS = 16
# CloudStack keeps these details of a machine for itself.
_RESERVED_DETAILS = """
    keyboard cpu.corespersocket rootdisksize boot.mode nameonhypervisor nicAdapter rootDiskController dataDiskController
    svga.vramSize nestedVirtualizationFlag ramReservation hypervisortoolsversion platform timeoffset kvm.vnc.port
    kvm.vnc.address video.hardware video.ram smc.present firmware cpuNumber cpuSpeed memory cpuOvercommitRatio
    memoryOvercommitRatio Message.ReservedCapacityFreed.Flag deployvm SSH.PublicKey SSH.KeyPairNames password
    Encrypted.Password configDriveLocation nic network ip4Address ip6Address disk diskOffering configurationId
    keypairnames controlNodeLoginUser
""".split()


def validate(cluster: ClusterFile) -> None:
    if not re.fullmatch("[a-zA-Z][a-zA-Z0-9-]{1,34}", cluster.name):
        fix = "use 2 to 35 letters, digits and hyphens, starting with a letter"
        raise cluster.document.error("its name is not valid", fix, "metadata", "name")
    spec = cluster.spec
    for faults in (_network(spec), _control_plane(spec), _workers(spec), _services(cluster)):
        _refuse(cluster.document, faults)
    _refuse(cluster.datacenter, _zones(cluster))
    for name, machine in cluster.machines.items():
        _refuse(cluster.parts[name, "CloudStackMachineConfig"], _machine(machine))


def doubts(cluster: ClusterFile) -> Iterator[str]:
    """What is written as it stands, and left for CloudStack or the kubelet to judge."""
    spec = cluster.spec
    for name, machine in cluster.machines.items():
        for key in (key for key in machine.user_custom_details if key in _RESERVED_DETAILS):
            yield f"CloudStack may refuse the detail `{key}` of {name}, which it keeps for itself"
    for group in (spec.control_plane_configuration, *spec.worker_node_group_configurations):
        for key, value in group.labels.items():
            if value and not names.is_valid(value, names.LABEL_VALUE):
                yield f"the kubelet will refuse the node label `{key}`; use {names.LABEL_VALUE.wording}"


def _refuse(document: Document, faults: Iterator[Fault]) -> None:
    for path, wrong, fix in faults:
        raise document.error(f"`{format_path(path)}` {wrong}", fix, "spec", *path)


def _network(spec: Spec) -> Iterator[Fault]:
    network, given = spec.cluster_network, spec.control_plane_configuration.endpoint.host
    host, _ = split_address(given) or (given.strip("[]"), 0)
    for part, cidrs in (("pods", network.pods), ("services", network.services)):
        path = ("clusterNetwork", part, "cidrBlocks")
        if len(cidrs.cidr_blocks) != 1:
            yield path, f"has {len(cidrs.cidr_blocks)} blocks", "give exactly one"
        try:
            block = ip_network(cidrs.cidr_blocks[0] if "/" in cidrs.cidr_blocks[0] else "", strict=False)
            holds_the_endpoint = is_ip(host) and ip_address(host) in block
        except ValueError:
            yield path, "is not a CIDR", "write it like 192.168.0.0/16"
            return
        if holds_the_endpoint:
            yield (_PLANE, "endpoint", "host"), f"is inside the network of the {part}", "choose an address outside it"
        node_bits = (network.nodes.cidr_mask_size or 24) - block.prefixlen
        if part == "pods" and not 0 < node_bits <= _MOST_NODE_BITS:
            fix = f"make `nodes.cidrMaskSize` (24 by default) 1 to {_MOST_NODE_BITS} bits longer than its prefix"
            yield path, "cannot be divided among the nodes", fix


def _control_plane(spec: Spec) -> Iterator[Fault]:
    plane, etcd = spec.control_plane_configuration, spec.external_etcd_configuration
    if plane.count == 0:
        yield (_PLANE, "count"), "is 0", "give 1, 3 or 5"
    if plane.count % 2 == 0 and not etcd:
        yield (_PLANE, "count"), "is even, and etcd runs on these nodes", "give 1, 3 or 5"
    if etcd and etcd.count % 2 == 0:
        yield ("externalEtcdConfiguration", "count"), "is even", "give 1, 3 or 5"
    if plane.upgrade_rollout_strategy and plane.upgrade_rollout_strategy.rolling_update.max_surge > 1:
        yield (_PLANE, "upgradeRolloutStrategy", "rollingUpdate", "maxSurge"), "is above 1", "give 0 or 1"
    for index, name in enumerate(plane.cert_sans):
        if not is_ip(name) and not re.search(r"[a-z0-9]\.[a-z0-9][a-z0-9-]*[a-z0-9]", name):
            yield (_PLANE, "certSans", index), "is neither an address nor a domain name", "correct it"
    try:
        policies = [data for data, _ in load_all(plane.audit_policy_content, "")]
    except RenderError:
        policies = [None]
    if not all(isinstance(each, dict) for each in policies):
        yield (_PLANE, "auditPolicyContent"), "does not parse as a policy", "correct its YAML"
    yield from _labels(plane, (_PLANE,))


def _workers(spec: Spec) -> Iterator[Fault]:
    groups, ours = spec.worker_node_group_configurations, major_minor(spec.kubernetes_version)
    for index, group in enumerate(groups):
        path = (_WORKERS, index)
        if group.name in (each.name for each in groups[:index]):
            yield (*path, "name"), "is that of an earlier group", "rename one"
        if scaling := group.autoscaling_configuration:
            if scaling.min_count > scaling.max_count:
                yield (*path, "autoscalingConfiguration", "minCount"), "is above `maxCount`", "lower it"
            if group.count is not None and not scaling.min_count <= group.count <= scaling.max_count:
                yield (*path, "count"), "is outside the range for autoscaling", "move it inside, or leave it out"
        update = group.upgrade_rollout_strategy and group.upgrade_rollout_strategy.rolling_update
        if update and not (update.max_surge or update.max_unavailable):
            yield (*path, "upgradeRolloutStrategy"), "can neither add a node nor take one away", "raise `maxSurge`"
        theirs = major_minor(group.kubernetes_version) or ours
        if len(ours) == len(theirs) == 2 and not [ours[0], ours[1] - _MOST_SKEW] <= theirs <= ours:
            fix = f"use the control plane's version, or one of the {_MOST_SKEW} before it"
            yield (
                (*path, "kubernetesVersion"),
                "is newer than the control plane's" if theirs > ours else "is too old",
                fix,
            )
        yield from _labels(group, path)


def _labels(group: NodeGroup, path: FieldPath) -> Iterator[Fault]:
    for key, value in group.labels.items():
        if not names.is_valid(key, names.KEY) or "," in value:  # A comma would start another label.
            yield (*path, "labels", key), "is not a valid label", f"use {names.LABEL_VALUE.wording}"
    if "providerID" in (group.kubelet_configuration or {}):
        yield (*path, "kubeletConfiguration", "providerID"), "is set on each node by CloudStack", "remove it"


def _services(cluster: ClusterFile) -> Iterator[Fault]:
    spec = cluster.spec
    proxy, mirror = spec.proxy_configuration, spec.registry_mirror_configuration
    urls = {"httpProxy": proxy.http_proxy, "httpsProxy": proxy.https_proxy} if proxy else {}
    for key, url in urls.items():
        port = re.search(r":([0-9]{1,5})/?$", url)
        if not port or not 0 < int(port[1]) < 65536:
            yield ("proxyConfiguration", key), "has no valid port", "write HOST:PORT, or a URL with a port"
    if mirror and not 0 < int(mirror.port[:6] or 443) < 65536:
        yield ("registryMirrorConfiguration", "port"), "is not a port", "give a number from 1 to 65535"
    given = spec.control_plane_configuration.api_server_extra_args
    for flag in (flag for flag in given if cluster.oidc and flag.startswith("oidc-")):
        yield (_PLANE, "apiServerExtraArgs", flag), "is also set by the OIDCConfig", "keep one of them"


def _zones(cluster: ClusterFile) -> Iterator[Fault]:
    field = "availabilityZones" if dig(cluster.datacenter.data, "spec", "availabilityZones") else "zones"
    for index, each in enumerate(cluster.zones):
        if not each.zone.network or not (each.zone.network.id or each.zone.network.name):
            yield (field, index), "has no network", "give its zone a `network` with a `name` or an `id`"
        if not names.is_valid(each.name, names.LABEL_VALUE) or each.name in (one.name for one in cluster.zones[:index]):
            yield (field, index, "name"), "is not a label's value, or is taken", "rename it"
        try:
            urlsplit(each.management_api_endpoint)
        except ValueError:
            yield (field, index, "managementApiEndpoint"), "is not a URL", "correct it"


def _machine(machine: Machine) -> Iterator[Fault]:
    for key, named in (("template", machine.template), ("computeOffering", machine.compute_offering)):
        if not (named.id or named.name):
            yield (key,), "has neither a `name` nor an `id`", "give one"
    if machine.affinity and machine.affinity_group_ids:
        yield ("affinity",), "stands beside `affinityGroupIds`", "keep one of them"
    if machine.disk_offering and not (machine.disk_offering.id or machine.disk_offering.name):
        yield ("diskOffering",), "has neither a `name` nor an `id`", "give one"
