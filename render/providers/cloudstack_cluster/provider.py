"""The values of `cloudstack-cluster`, and the variables that its template gets."""

import os
import re
from functools import cache, partial
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, to_builtins

from render.fields import Map, string
from render.kube.document import Document
from render.providers import Context, Plan, Provider, Settings
from render.providers.capi import components
from render.providers.capi.components import CLOUDSTACK
from render.providers.cloudstack_cluster import cluster_file, naming, nodes
from render.providers.cloudstack_cluster.api_server import iam_secret
from render.providers.cloudstack_cluster.cluster_file import ClusterFile, Machine, NodeGroup, Spec
from render.providers.cloudstack_cluster.control_plane import TEMPLATES, etcd_config, kubeadm_config
from render.providers.cloudstack_cluster.distro import Distro, bundle_entry, load_distro
from render.providers.cloudstack_cluster.nodes import for_cloud_init, sparse
from render.providers.cloudstack_cluster.takeover import Takeover
from render.providers.cloudstack_cluster.validation import doubts, validate
from render.wiring.binds import join_address, split_address

_ANNOTATION = "cloudstack.anywhere.eks.amazonaws.com/v1alpha1"


class Values(Settings):
    cluster: str
    """The EKS Anywhere cluster file."""
    eksd_release: str | dict[str, str] = ""
    """A file or URL in place of the bundle's; or several, by version of Kubernetes."""
    revision: Annotated[int, Meta(ge=1)] | None = None
    """Ends the names of the templates, as in EKS Anywhere. Without it, a hash of each one's content does."""


def plan(context: Context, values: Values) -> Plan:
    cluster = cluster_file.load(*context.read("cluster"))
    validate(cluster)
    context.bundle = bundle_entry(context, cluster, cluster.spec.kubernetes_version)
    if string(context.bundle.release, CLOUDSTACK.key, "version") == "deprecated":
        components.require(context, CLOUDSTACK)
    spec, plane = cluster.spec, cluster.spec.control_plane_configuration
    release = cache(lambda version: load_distro(context, cluster, version))
    host, port = _endpoint(cluster)
    booting = nodes.Nodes(spec, _no_proxy(cluster, join_address(host, port)), _login(cluster))
    rollout = plane.upgrade_rollout_strategy
    variables: Map = {
        "name": cluster.name,
        "namespace": context.namespace or "eksa-system",
        "revision": values.revision or 1,
        "login": booting.login,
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
            "kubeadm": for_cloud_init(
                kubeadm_config(context, cluster, booting, release(spec.kubernetes_version), host)
            ),
            "health": _health_check(spec, plane, "100%"),
            "machine": _machine(cluster.machines[plane.machine_group_ref.name]),
        },
        "etcd": _etcd(cluster, booting, release(spec.kubernetes_version)),
        "workers": [
            {
                **to_builtins(group),
                "version": release(group.kubernetes_version or spec.kubernetes_version).version,
                "kubeadm": for_cloud_init(
                    {"joinConfiguration": booting.registration(group), **booting.kubeadm(group, machine, [])}
                ),
                "count": 1 if group.count is None else group.count,
                "health": _health_check(spec, group, "40%"),
                "machine": _machine(machine),
            }
            for group in spec.worker_node_group_configurations
            for machine in [cluster.machines[group.machine_group_ref.name]]
        ],
    }
    documents = context.render(TEMPLATES / "cluster.yaml.j2", **variables)
    finish = partial(_finish, context, values, cluster, {(each.kind, each.name) for each in documents})
    iam = f"the IAM authenticator needs the Secret {iam_secret(cluster.name)}, with `cert.pem` and `key.pem`"
    return Plan(
        documents, sets_namespace=True, finish=finish, notes=[*doubts(cluster), *([iam] if cluster.has_iam else [])]
    )


def _finish(
    context: Context, values: Values, cluster: ClusterFile, ours: set[tuple[str, str]], documents: list[Document]
) -> list[Document]:
    """`ours` are the provider's objects, by kind and name. This comes last, so that patches count as content."""
    own = [each for each in documents if (each.kind, each.name) in ours]
    kept = Takeover(own, context.existing, bool(cluster.spec.control_plane_configuration.audit_policy_content))
    context.notes += kept.notes
    names = kept.names if values.revision else naming.by_content(own) | kept.names
    naming.rename(documents, names)
    kept.refuse_edits()
    return documents


def _login(cluster: ClusterFile) -> dict[str, str]:
    """From the variables that EKS Anywhere reads, so that no file need hold them."""
    mirror = cluster.spec.registry_mirror_configuration
    if not mirror or not mirror.authenticate:
        return {}
    login = {key: os.environ.get(f"REGISTRY_{key.upper()}", "") for key in ("username", "password")}
    if not all(login.values()):
        fix = "set REGISTRY_USERNAME and REGISTRY_PASSWORD in the environment"
        raise cluster.document.error(
            "the mirror wants a login", fix, "spec", "registryMirrorConfiguration", "authenticate"
        )
    return login


def _health_check(spec: Spec, group: NodeGroup, most_unhealthy: str) -> Map:
    """Each setting is the group's own, or else the cluster's, or else EKS Anywhere's default."""
    own, common = group.machine_health_check, spec.machine_health_check
    unhealthy = int(nodes.seconds(own.unhealthy_machine_timeout or common.unhealthy_machine_timeout or "5m"))
    most = next(each for each in (own.max_unhealthy, common.max_unhealthy, most_unhealthy) if each is not None)
    conditions = [{"type": "Ready", "status": status, "timeoutSeconds": unhealthy} for status in ("Unknown", "False")]
    startup = int(nodes.seconds(own.node_startup_timeout or common.node_startup_timeout or "10m"))
    return {
        "checks": {"nodeStartupTimeoutSeconds": startup, "unhealthyNodeConditions": conditions},
        "remediation": {"triggerIf": {"unhealthyLessThanOrEqualTo": most}},
    }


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
    cloudstack = [urlsplit(zone.management_api_endpoint).hostname for zone in cluster.zones]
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
    config = for_cloud_init(etcd_config(cluster, machine, booting, distro))
    return {"count": etcd.count, "config": config, "machine": _machine(machine)}


PROVIDER = Provider(Values, plan)
