"""OpenShift's Machine Config Operator: its workloads, their proxies, and the CRI-O proxy on every node."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, field

from render.errors import RenderError, suggest
from render.fields import Map
from render.image import reference
from render.image.bundle import MCO_IMAGES, PROXY_IMAGE
from render.protect.editing.sidecar import proxy_container, tls_flags
from render.protect.settings import ResourceAttributes, TlsVersion
from render.providers import Context, Plan, Protect, Provider, Settings, mco_payload
from render.system.files import shipped
from render.wiring.proxy import openssl_name

_RESOURCES = {"requests": {"cpu": "20m", "memory": "50Mi"}}
_KUBELET_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-server-current.pem"
_CRIO_CONFIG = "/etc/kubernetes/crio-metrics-proxy.cfg"

# OpenShift's profiles (openshift/api), in Go's names, less the suites that Go does not have.
_TLS_13 = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"]
_FORWARD_SECRET = [
    f"TLS_ECDHE_{key}_WITH_{cipher}"
    for cipher in ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256")
    for key in ("ECDSA", "RSA")
]
_LEGACY = [
    *(
        f"TLS_ECDHE_{key}_WITH_{cipher}"
        for cipher in ("AES_128_CBC_SHA256", "AES_128_CBC_SHA", "AES_256_CBC_SHA")
        for key in ("ECDSA", "RSA")
    ),
    *(
        f"TLS_RSA_WITH_AES_{cipher}"
        for cipher in ("128_GCM_SHA256", "256_GCM_SHA384", "128_CBC_SHA256", "128_CBC_SHA", "256_CBC_SHA")
    ),
    "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
]
_ALL_SUITES = _TLS_13 + _FORWARD_SECRET + _LEGACY
_PROFILES: dict[str, tuple[TlsVersion, list[str]]] = {
    "Old": ("VersionTLS10", _ALL_SUITES),
    "Intermediate": ("VersionTLS12", _TLS_13 + _FORWARD_SECRET),
    "Modern": ("VersionTLS13", _TLS_13),
}

_BUNDLE = shipped("bundles", "mco.yaml")

Name = Annotated[str, Meta(pattern="^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", max_length=63)]


class CustomProfile(Settings):
    ciphers: Annotated[list[str], Meta(min_length=1)]
    """In OpenSSL's names, as OpenShift has them, or in Go's."""
    min_tls_version: TlsVersion = field(default="VersionTLS12", name="minTLSVersion")


class ClusterProxy(Settings):
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: str | list[str] = ""


class Values(Settings):
    namespace: Name | None = None
    tls_profile: Literal["Old", "Intermediate", "Modern"] | CustomProfile = "Intermediate"
    proxy: ClusterProxy = field(default_factory=ClusterProxy)
    """The cluster's HTTP proxy."""
    log_level: Annotated[int, Meta(ge=0)] = 2
    pools: Annotated[list[Name], Meta(min_length=1)] = field(default_factory=lambda: ["master", "worker"])
    """Those that get the CRI-O proxy."""
    part: Literal["all", "release"] = "all"
    """`release` is what a payload ships."""
    api_server_url: str = ""
    """The internal address that new nodes are given."""
    release_version: str = ""
    """By default, the bundle's."""


def plan(context: Context, values: Values) -> Plan:
    namespace = values.namespace or context.namespace or "openshift-machine-config-operator"
    min_version, ciphers = _profile(context, values.tls_profile)
    tls_args = [f"{name}={value}" for name, value in tls_flags(min_version, ciphers).items()]
    no_proxy = values.proxy.no_proxy if isinstance(values.proxy.no_proxy, str) else ",".join(values.proxy.no_proxy)
    proxy_env = {"HTTP_PROXY": values.proxy.http_proxy, "HTTPS_PROXY": values.proxy.https_proxy, "NO_PROXY": no_proxy}
    version = values.release_version or context.bundle.version or "0.0.1-snapshot"
    variables: Map = {
        "namespace": namespace,
        "version": version,
        "images_json": {"releaseVersion": version, **_operand_images(context)},
        "log_level": values.log_level,
        "api_server_url": _api_server_url(context, values),
        "tls_args": tls_args,
        "proxy_env": [{"name": name, "value": value} for name, value in proxy_env.items() if value],
        "pools": list(dict.fromkeys(values.pools)),
        "resources": _RESOURCES,
        "crio_proxy": _crio_proxy(context.bundle.image(PROXY_IMAGE), tls_args),
        "crio_config": _CRIO_CONFIG,
        "kubelet_certificate": _KUBELET_CERTIFICATE,
    }
    templates = sorted(shipped("templates", "mco").glob("[!_]*.j2"))
    protect = [
        Protect(
            workload=workload,
            port=8797,
            listen_port=9001,
            bind_arg=f"{flag}=127.0.0.1:8797",
            tls="openshift",
            scraper="prometheus",
            resource_attributes=ResourceAttributes(
                api_version="v1", resource="namespace", subresource="metrics", namespace=namespace
            ),
            cipher_suites=ciphers,
            min_tls_version=min_version,
            resources=_RESOURCES,
        )
        for workload, flag in (
            ("machine-config-controller", "--metrics-listen-address"),
            ("machine-config-daemon", "--metrics-url"),
        )
    ]
    documents = [each for template in templates for each in context.render(template, **variables)]
    if values.part == "all":
        return Plan(documents, protect, sets_namespace=True)
    documents += context.render(shipped("templates", "mco", "_release.yaml.j2"), **variables)
    mco_payload.mark(documents)
    finish = partial(mco_payload.select, context, {each.source for each in documents})
    return Plan(documents, protect, sets_namespace=True, finish=finish, folder=partial(mco_payload.folder, context))


def _api_server_url(context: Context, values: Values) -> str:
    is_example = context.bundle_path == _BUNDLE
    if not values.api_server_url and values.part == "all" and not is_example:
        fix = "--set apiServerUrl=https://api-int.CLUSTER:6443; or --set part=release, which needs none"
        raise RenderError("`apiServerUrl` is not set, and new nodes would be sent to an example", fix)
    return values.api_server_url or "https://api-int.cluster.example.com:6443"


def _operand_images(context: Context) -> Map:
    """The operator needs each of these only on some platforms, so one that the bundle does not pin is left out."""
    images = context.bundle.images
    return {key: images[name] for key, name in MCO_IMAGES.items() if reference.parse(images.get(name, ""))}


def _profile(context: Context, profile: str | CustomProfile) -> tuple[TlsVersion, list[str]]:
    if isinstance(profile, str):
        return _PROFILES[profile]
    known = {spelling: name for name in _ALL_SUITES for spelling in (name, openssl_name(name))}
    for index, cipher in enumerate(profile.ciphers):
        if cipher not in known:
            at = context.values.position(("tlsProfile", "ciphers", index))
            raise RenderError(f"the proxy has no cipher suite {cipher!r}", suggest(cipher, known), at)
    return profile.min_tls_version, [known[cipher] for cipher in profile.ciphers]


def _crio_proxy(image: str, tls_args: list[str]) -> Map:
    """A static pod has no ServiceAccount or Secrets, so this proxy borrows the kubelet's identity from the host."""
    args = [
        "--allow-paths=/metrics",
        f"--config-file={_CRIO_CONFIG}",
        "--client-ca-file=/etc/kubernetes/kubelet-ca.crt",
        "--kubeconfig=/var/lib/kubelet/kubeconfig",
        f"--tls-cert-file={_KUBELET_CERTIFICATE}",
        f"--tls-private-key-file={_KUBELET_CERTIFICATE}",
        *tls_args,
    ]
    container = proxy_container(
        image, 9637, "127.0.0.1:9537", name="kube-rbac-proxy-crio", port_name="metrics", args=args
    )
    return {**container, "resources": _RESOURCES, "securityContext": {"privileged": True}}


PROVIDER = Provider(Values, plan, _BUNDLE)
