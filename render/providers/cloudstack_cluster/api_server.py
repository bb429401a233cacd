"""What a cluster's options add to its API server: OIDC, the IAM authenticator, and encryption of etcd's data."""

from msgspec import Struct

from render.fields import Map
from render.providers.cloudstack_cluster.cluster_file import ClusterFile, Encryption, Oidc
from render.providers.cloudstack_cluster.nodes import file
from render.yamlio.writer import dump

_IAM_ON_THE_NODE = "/var/lib/kubeadm/aws-iam-authenticator"
_IAM_CONFIG, _IAM_KEYS = "/etc/kubernetes/aws-iam-authenticator", "/var/aws-iam-authenticator"
_ENCRYPTION_ON_THE_NODE = "/var/lib/kubeadm/encryption-config.yaml"
_ENCRYPTION_CONFIG = "/etc/kubernetes/enc/encryption-config.yaml"
_KMS_SOCKETS = "/var/run/kmsplugin/"


class Addition(Struct, frozen=True):
    flags: dict[str, str]
    volumes: list[Map] = []
    files: list[Map] = []


def volume(name: str, on_the_node: str, mounted: str, kind: str = "") -> Map:
    described = {"name": name, "hostPath": on_the_node, "mountPath": mounted}
    return {**described, **({"pathType": kind} if kind else {}), "readOnly": kind == "File"}


def additions(cluster: ClusterFile) -> list[Addition]:
    found = [_oidc(cluster.oidc)] if cluster.oidc else []
    if cluster.has_iam:
        found.append(_iam(cluster.name))
    if cluster.spec.etcd_encryption:
        found.append(_encryption(cluster.spec.etcd_encryption))
    return found


def iam_secret(cluster_name: str) -> str:
    return f"{cluster_name}-aws-iam-authenticator-ca"


def _oidc(oidc: Oidc) -> Addition:
    return Addition(
        {
            "oidc-client-id": oidc.client_id,
            "oidc-issuer-url": oidc.issuer_url,
            "oidc-groups-claim": oidc.groups_claim,
            "oidc-groups-prefix": oidc.groups_prefix,
            "oidc-username-claim": oidc.username_claim,
            "oidc-username-prefix": oidc.username_prefix,
            "oidc-required-claim": "".join(f"{each.claim}={each.value}" for each in oidc.required_claims),
        }
    )


def _iam(cluster_name: str) -> Addition:
    server = {"certificate-authority": f"{_IAM_KEYS}/cert.pem", "server": "https://localhost:21362/authenticate"}
    kubeconfig = {
        "clusters": [{"name": "aws-iam-authenticator", "cluster": server}],
        "users": [{"name": "apiserver"}],
        "current-context": "webhook",
        "contexts": [{"name": "webhook", "context": {"cluster": "aws-iam-authenticator", "user": "apiserver"}}],
    }
    keys = [
        {
            "path": f"{_IAM_ON_THE_NODE}/pki/{key}",
            "owner": "root:root",
            "permissions": "0640",
            "contentFrom": {"secret": {"name": iam_secret(cluster_name), "key": key}},
        }
        for key in ("cert.pem", "key.pem")
    ]
    return Addition(
        {"authentication-token-webhook-config-file": f"{_IAM_CONFIG}/kubeconfig.yaml"},
        [
            volume("authconfig", f"{_IAM_ON_THE_NODE}/", f"{_IAM_CONFIG}/"),
            volume("awsiamcert", f"{_IAM_ON_THE_NODE}/pki/", f"{_IAM_KEYS}/"),
        ],
        [file(f"{_IAM_ON_THE_NODE}/kubeconfig.yaml", dump(kubeconfig), permissions="0640"), *keys],
    )


def _encryption(entries: list[Encryption]) -> Addition:
    def providers(entry: Encryption) -> list[Map]:
        """`identity` comes last, so that what was stored before can still be read."""
        plugins = [each.kms for each in entry.providers]
        described = [
            {
                "apiVersion": "v1",
                "cachesize": each.cachesize,
                "endpoint": each.socket_listen_address,
                "name": each.name,
                "timeout": each.timeout,
            }
            for each in plugins
        ]
        return [*({"kms": each} for each in described), {"identity": {}}]

    config = {
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{"providers": providers(each), "resources": each.resources} for each in entries],
    }
    return Addition(
        {"encryption-provider-config": _ENCRYPTION_CONFIG},
        [
            volume("encryption-config", _ENCRYPTION_ON_THE_NODE, _ENCRYPTION_CONFIG, "File"),
            volume("kms-plugin", _KMS_SOCKETS, _KMS_SOCKETS),
        ],
        [file(_ENCRYPTION_ON_THE_NODE, dump(config))],
    )
