"""The configuration of a cluster's control plane and of its external etcd."""

from render.fields import Map
from render.providers import Context
from render.providers.cloudstack_cluster import nodes
from render.providers.cloudstack_cluster.api_server import additions, volume
from render.providers.cloudstack_cluster.cluster_file import ClusterFile, Machine
from render.providers.cloudstack_cluster.distro import Distro, major_minor
from render.providers.cloudstack_cluster.nodes import CIPHER_SUITE, arguments, sparse
from render.system.files import read_text, shipped
from render.yamlio.writer import dump

TEMPLATES = shipped("templates", "cloudstack-cluster")
AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml"
_KUBE_VIP = "/etc/kubernetes/manifests/kube-vip.yaml"
# From Kubernetes 1.29, admin.conf has no rights until kubeadm has reached the API server through kube-vip.
FIRST_NODE_FIX = (
    f"if test -f /run/kubeadm/kubeadm.yaml; then sed -i '/ path: /s,/admin.conf,/super-admin.conf,' {_KUBE_VIP}; fi"
)


def default_audit_policy() -> str:
    return read_text(TEMPLATES / "audit-policy.yaml")


def kubeadm_config(context: Context, cluster: ClusterFile, booting: nodes.Nodes, distro: Distro, host: str) -> Map:
    group = cluster.spec.control_plane_configuration
    files = [nodes.file(AUDIT_POLICY, group.audit_policy_content or default_audit_policy())]
    if not group.skip_load_balancer_deployment:
        image = context.bundle.image("kube-vip")
        [pod] = context.render(TEMPLATES / "kube-vip.yaml.j2", image=image, address=host)
        files.insert(0, nodes.file(_KUBE_VIP, dump(pod.data)))
    files += [each for addition in additions(cluster) for each in addition.files]
    kubeadm = booting.kubeadm(group, cluster.machines[group.machine_group_ref.name], files)
    if distro.minor >= 29 and not group.skip_load_balancer_deployment:
        kubeadm["preKubeadmCommands"].append(FIRST_NODE_FIX)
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
    added = additions(cluster)
    given = {name: value for each in added for name, value in each.flags.items()} | group.api_server_extra_args
    if spec.pod_iam_config:
        given["service-account-issuer"] = ",".join(
            filter(None, (given.get("service-account-issuer"), spec.pod_iam_config.service_account_issuer))
        )
    kms = "KMSv1=true" if spec.etcd_encryption and distro.minor >= 29 else ""
    api_server: dict[str, object] = {
        "cloud-provider": "external" if distro.minor < 33 else None,  # 1.33 removed the flag.
        "audit-policy-file": AUDIT_POLICY,
        "audit-log-path": "/var/log/kubernetes/api-audit.log",
        "audit-log-maxage": 30,
        "audit-log-maxbackup": 10,
        "audit-log-maxsize": 512,
        "profiling": "false",
        **({"feature-gates": ",".join(filter(None, (given.pop("feature-gates", ""), kms)))} if kms else {}),
        **dict(sorted((secure | given).items())),
    }
    volumes = [
        volume("audit-policy", AUDIT_POLICY, AUDIT_POLICY, "File"),
        volume("audit-log-dir", "/var/log/kubernetes", "/var/log/kubernetes", "DirectoryOrCreate"),
        *(each for addition in added for each in addition.volumes),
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


def etcd_config(cluster: ClusterFile, machine: Machine, booting: nodes.Nodes, distro: Distro) -> Map:
    spec = cluster.spec
    proxy, mirror = spec.proxy_configuration, spec.registry_mirror_configuration
    is_too_old = spec.eksa_version and major_minor(spec.eksa_version) < [0, 19]  # Its controller lacks the field.
    url = "" if is_too_old else distro.etcd_url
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
    return sparse(config)
