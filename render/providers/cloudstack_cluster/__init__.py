"""The Cluster API objects for an EKS Anywhere cluster on CloudStack."""

from __future__ import annotations

import re
from functools import cache
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, to_builtins

from render.fields import Map
from render.providers import Context, Plan, Provider, Settings
from render.providers.cloudstack_cluster import cluster_file, nodes
from render.providers.cloudstack_cluster.cluster_file import ClusterFile, Machine
from render.providers.cloudstack_cluster.control_plane import TEMPLATES, etcd_config, kubeadm_config
from render.providers.cloudstack_cluster.distro import Distro, load_distro
from render.providers.cloudstack_cluster.nodes import sparse
from render.wiring.binds import join_address, split_address

_ANNOTATION = "cloudstack.anywhere.eks.amazonaws.com/v1alpha1"


class Values(Settings):
    cluster: str
    eksd_release: str = ""
    revision: Annotated[int, Meta(ge=1)] = 1
    """Ends the names of the templates. They cannot be changed in place, so a change needs the next number."""


def plan(context: Context, values: Values) -> Plan:
    cluster = cluster_file.load(*context.read("cluster"))
    spec, plane = cluster.spec, cluster.spec.control_plane_configuration
    release = cache(lambda version: load_distro(context, cluster, version))
    host, port = _endpoint(cluster)
    booting = nodes.Nodes(spec, _no_proxy(cluster, join_address(host, port)))
    rollout = plane.upgrade_rollout_strategy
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
            "count": plane.count,
            "version": release(spec.kubernetes_version).version,
            "max_surge": rollout.rolling_update.max_surge if rollout else 1,
            "kubeadm": kubeadm_config(context, cluster, booting, release(spec.kubernetes_version), host),
            "machine": _machine(cluster.machines[plane.machine_group_ref.name]),
        },
        "etcd": _etcd(cluster, booting, release(spec.kubernetes_version)),
        "workers": [
            {
                **to_builtins(group),
                "version": release(group.kubernetes_version or spec.kubernetes_version).version,
                "kubeadm": {"joinConfiguration": booting.registration(group), **booting.kubeadm(group, machine, [])},
                "machine": _machine(machine),
            }
            for group in spec.worker_node_group_configurations
            for machine in [cluster.machines[group.machine_group_ref.name]]
        ],
    }
    return Plan(context.render(TEMPLATES / "cluster.yaml.j2", **variables), sets_namespace=True)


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


def _etcd(cluster: ClusterFile, booting: nodes.Nodes, distro: Distro) -> Map | None:
    if not (etcd := cluster.spec.external_etcd_configuration):
        return None
    machine = cluster.machines[etcd.machine_group_ref.name]
    return {"count": etcd.count, "config": etcd_config(cluster, machine, booting, distro), "machine": _machine(machine)}


PROVIDER = Provider(Values, plan)
