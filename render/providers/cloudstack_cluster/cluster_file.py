"""An EKS Anywhere cluster file for CloudStack, read strictly: a field is understood or refused, never dropped."""

from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, field

from render import settings
from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, Map, format_path
from render.kube import stream
from render.kube.document import Document
from render.settings import Settings
from render.yamlio.split import load_all

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0)]
AbsolutePath = Annotated[str, Meta(pattern=r"^/[^\n]*[^/\n]/*\Z")]
Filled = Annotated[str, Meta(min_length=1)]
Duration = Annotated[str, Meta(pattern=r"^(0|([0-9]{1,9}(\.[0-9]+)?(ms|s|m|h))+)\Z")]
Host = Annotated[str, Meta(pattern=r"^[\w.:-]+\Z")]


class Sparse(Settings, omit_defaults=True):
    """A part that passes into the output as it is, less its empty fields."""


class Ref(Settings):
    name: str
    kind: str = ""


class Identifier(Sparse):
    id: str = ""
    name: str = ""


class Zone(Identifier):
    network: Identifier | None = None


class AvailabilityZone(Settings):
    zone: Zone
    name: str = ""
    credentials_ref: str = "global"
    domain: str = ""
    account: str = ""
    management_api_endpoint: str = ""


class Datacenter(Settings):
    availability_zones: list[AvailabilityZone] = []
    # The older form, which stands for one availability zone for each of `zones`.
    zones: list[Zone] = []
    domain: str = ""
    account: str = ""
    management_api_endpoint: str = ""

    def all_zones(self) -> list[AvailabilityZone]:
        common = {
            "domain": self.domain,
            "account": self.account,
            "management_api_endpoint": self.management_api_endpoint,
        }
        zones = self.availability_zones or [AvailabilityZone(zone=zone, **common) for zone in self.zones]
        for index, each in enumerate(zones):
            each.name = each.name or f"default-az-{index}"
        return zones


class Disk(Identifier, kw_only=True):
    mount_path: AbsolutePath
    device: AbsolutePath
    filesystem: str
    label: str
    custom_size: Count = field(default=0, name="customSizeInGB")


class User(Settings):
    name: str
    ssh_authorized_keys: list[str] = []


class Machine(Settings):
    template: Identifier
    compute_offering: Identifier
    disk_offering: Disk | None = None
    users: list[User] = []
    affinity: Literal["", "pro", "anti", "no"] = ""
    affinity_group_ids: list[str] = []
    user_custom_details: dict[str, str] = {}
    symlinks: dict[AbsolutePath, AbsolutePath] = {}


class Taint(Sparse):
    key: str
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
    value: str = ""
    time_added: str = ""


class RollingUpdate(Settings):
    max_surge: Count = 0
    max_unavailable: Count = 0


class Rollout(Settings):
    rolling_update: RollingUpdate
    type: Literal["RollingUpdate"] = "RollingUpdate"


class HealthCheck(Settings):
    node_startup_timeout: Duration | None = None
    unhealthy_machine_timeout: Duration | None = None
    max_unhealthy: Count | Annotated[str, Meta(pattern=r"^[0-9]+%\Z")] | None = None


class NodeGroup(Settings):
    machine_group_ref: Ref
    taints: list[Taint] = []
    labels: dict[str, str] = {}
    kubelet_configuration: Map | None = None
    upgrade_rollout_strategy: Rollout | None = None
    machine_health_check: HealthCheck = field(default_factory=HealthCheck)


class ApiAddress(Settings):
    host: str


class ControlPlane(NodeGroup, kw_only=True):
    count: Count
    endpoint: ApiAddress
    cert_sans: list[str] = []
    api_server_extra_args: dict[str, str] = {}
    audit_policy_content: str = ""
    skip_load_balancer_deployment: bool = False


class Autoscaling(Settings):
    max_count: Count
    min_count: Count = 0


class Workers(NodeGroup):
    name: str = ""
    count: Count | None = None
    autoscaling_configuration: Autoscaling | None = None
    kubernetes_version: str = ""


class Etcd(Settings):
    count: Count
    machine_group_ref: Ref


class Cidrs(Settings):
    cidr_blocks: list[str]


class ResolvConf(Settings):
    path: str = ""


class Dns(Settings):
    resolv_conf: ResolvConf = field(default_factory=ResolvConf)


class NodeRanges(Settings):
    cidr_mask_size: Count = 0


class Network(Settings):
    pods: Cidrs
    services: Cidrs
    dns: Dns = field(default_factory=Dns)
    nodes: NodeRanges = field(default_factory=NodeRanges)
    cni: Any = None
    cni_config: Any = None


class Proxy(Settings):
    http_proxy: str
    https_proxy: str
    no_proxy: list[str] = []


class OciNamespace(Settings):
    registry: Host
    namespace: str = ""


class Mirror(Settings):
    endpoint: Host
    port: Annotated[str, Meta(pattern=r"^[0-9]*\Z")] = ""
    oci_namespaces: list[OciNamespace] = []
    ca_cert_content: str = ""
    insecure_skip_verify: bool = False
    authenticate: bool = False


class PodIam(Settings):
    service_account_issuer: str


class Claim(Settings):
    claim: str
    value: str


class Oidc(Settings):
    client_id: Filled
    issuer_url: Annotated[str, Meta(pattern="^https://")]
    groups_claim: str = ""
    groups_prefix: str = ""
    username_claim: str = ""
    username_prefix: str = ""
    required_claims: Annotated[list[Claim], Meta(max_length=1)] = []


class Iam(Settings):
    """These are for the authenticator in the new cluster, and reach none of the objects made here."""

    aws_region: Filled
    backend_mode: Annotated[list[Literal["EKSConfigMap", "CRD"]], Meta(min_length=1)]
    map_roles: Any = None
    map_users: Any = None
    partition: str = "aws"


class Kms(Settings):
    name: Filled
    socket_listen_address: Annotated[str, Meta(pattern="^unix:")]
    cachesize: int = 1000
    timeout: Duration = "3s"


class KeyProvider(Settings):
    kms: Kms


class Encryption(Settings):
    providers: Annotated[list[KeyProvider], Meta(min_length=1)]
    resources: Annotated[list[str], Meta(min_length=1)]


class Spec(Settings):
    kubernetes_version: str
    control_plane_configuration: ControlPlane
    datacenter_ref: Ref
    cluster_network: Network
    worker_node_group_configurations: list[Workers] = []
    external_etcd_configuration: Etcd | None = None
    proxy_configuration: Proxy | None = None
    registry_mirror_configuration: Mirror | None = None
    pod_iam_config: PodIam | None = None
    identity_provider_refs: list[Ref] = []
    etcd_encryption: list[Encryption] = []
    machine_health_check: HealthCheck = field(default_factory=HealthCheck)
    eksa_version: str = ""
    # These concern other parts of EKS Anywhere, and change none of the objects made here.
    bundles_ref: Any = None
    git_ops_ref: Any = None
    license_token: Any = None
    management_cluster: Any = None
    packages: Any = None


class ClusterFile(Struct, frozen=True):
    name: str
    spec: Spec
    zones: list[AvailabilityZone]
    machines: dict[str, Machine]
    document: Document
    parts: dict[tuple[str, str], Document]
    """The file's objects, by name and kind."""
    oidc: Oidc | None
    has_iam: bool

    @property
    def datacenter(self) -> Document:
        return self.parts[self.spec.datacenter_ref.name, "CloudStackDatacenterConfig"]


_IDENTITY_PROVIDERS: dict[str, type[Settings]] = {"OIDCConfig": Oidc, "AWSIamConfig": Iam}
_UNSUPPORTED = frozenset({"skipAdmissionForSystemResources", "failureDomains"})
_FREE_FORM = frozenset(
    {
        "labels",
        "userCustomDetails",
        "symlinks",
        "kubeletConfiguration",
        "apiServerExtraArgs",
        "packages",
        "cniConfig",
        "mapRoles",
        "mapUsers",
    }
)
# EKS Anywhere matches keys without regard to case, and its own files write `certSANs` for `certSans`.
_SPELLINGS = {
    name.lower(): name
    for each in list(globals().values())
    if isinstance(each, type) and issubclass(each, Settings)
    for name in (*each.__struct_encode_fields__, *_UNSUPPORTED)
}


def load(text: str, file: str) -> ClusterFile:
    documents = [each for data, source in load_all(text, file, settings=True) for each in stream.objects(data, source)]
    clusters = [each for each in documents if each.kind == "Cluster" and each.group == "anywhere.eks.amazonaws.com"]
    if len(clusters) != 1 or not clusters[0].name:
        raise RenderError(
            f"holds {len(clusters)} EKS Anywhere Clusters, not one with a name",
            "give the file of one cluster",
            Position(file),
        )
    cluster = clusters[0]
    for document in documents:
        settings.refuse_duplicates(document.source)
    spec = _spec(cluster, Spec)

    def find(kind: str, ref: Ref) -> Document:
        named = {each.name: each for each in documents if each.kind == kind}
        if ref.name not in named or ref.kind not in ("", kind):
            raise cluster.error(
                f"it refers to the {ref.kind or kind} `{ref.name}`, but needs a {kind} in this file",
                suggest(ref.name, named),
                "spec",
            )
        return named[ref.name]

    datacenter = find("CloudStackDatacenterConfig", spec.datacenter_ref)
    if not (zones := _spec(datacenter, Datacenter).all_zones()):
        raise datacenter.error("it has no availability zone", "add `availabilityZones`", "spec")
    workers = spec.worker_node_group_configurations
    for index, group in enumerate(workers):
        if not group.name and index:
            raise cluster.error(
                "only the first worker group may go without a name",
                "name it",
                "spec",
                "workerNodeGroupConfigurations",
                index,
            )
        group.name = group.name or "md-0"
    refs = [
        each.machine_group_ref
        for each in (spec.control_plane_configuration, spec.external_etcd_configuration, *workers)
        if each
    ]
    identities: list[Settings] = []
    for index, ref in enumerate(spec.identity_provider_refs):
        if ref.kind not in _IDENTITY_PROVIDERS:
            fix = suggest(ref.kind, _IDENTITY_PROVIDERS)
            raise cluster.error(
                "an identity provider is of an unknown kind", fix, "spec", "identityProviderRefs", index
            )
        identities.append(_spec(find(ref.kind, ref), _IDENTITY_PROVIDERS[ref.kind]))
    return ClusterFile(
        cluster.name,
        spec,
        zones,
        {ref.name: _spec(find("CloudStackMachineConfig", ref), Machine) for ref in refs},
        cluster,
        {(each.name, each.kind): each for each in documents},
        next((each for each in identities if isinstance(each, Oidc)), None),
        any(isinstance(each, Iam) for each in identities),
    )


def _spec(document: Document, kind: type[T]) -> T:
    def tidy(node: Any, path: FieldPath) -> Any:
        if isinstance(node, list):
            return [tidy(item, (*path, index)) for index, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        result = {}
        for written, value in node.items():
            key = _SPELLINGS.get(written.lower(), written)
            if key in _UNSUPPORTED and value:
                raise document.error(
                    f"`{format_path((*path, written))}` is not supported",
                    "remove it, and add what it stands for with `patches`",
                    *path,
                    written,
                )
            if key == "affinity" and value is False:
                value = "no"  # YAML reads a bare `no` as false.
            if key not in _UNSUPPORTED and (value or key != "diskOffering"):
                result[key] = value if key in _FREE_FORM else tidy(value, (*path, written))
        return result

    try:
        return settings.convert(
            tidy(document.data.get("spec"), ("spec",)), kind, lambda path: document.position("spec", *path)
        )
    except RenderError as error:
        raise error.located(None, str(document)) from None
