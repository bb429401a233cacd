"""What an EKS Distro release pins for a cluster: its Kubernetes, etcd and CoreDNS."""

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import Map, mapping, maps, string, strings
from render.image import reference
from render.image.bundle import Bundle, UnknownKubeVersion
from render.kube import stream
from render.providers import Context
from render.providers.cloudstack_cluster.cluster_file import ClusterFile
from render.yamlio.scalars import as_text


class Distro(Struct, frozen=True):
    """What an EKS Distro release pins."""

    images: dict[str, Map]
    etcd_version: str
    etcd_url: str

    @property
    def version(self) -> str:
        return str(self.images["kube-apiserver"]["imageTag"])

    @property
    def minor(self) -> int:
        return major_minor(self.version)[1]


def major_minor(version: str) -> list[int]:
    return reference.version_numbers(version)[:2]


def bundle_entry(context: Context, cluster: ClusterFile, version: str) -> Bundle:
    """The bundle's entry for one Kubernetes version."""
    wanted = context.values.data.get("kubeVersion")
    if wanted is not None and as_text(wanted).removeprefix("v") != cluster.spec.kubernetes_version:
        raise RenderError(
            "`kubeVersion` differs from the cluster file's `kubernetesVersion`",
            "drop `kubeVersion`",
            context.values.position(("kubeVersion",)),
        )
    try:
        bundle = context.bundle_for(version)
    except UnknownKubeVersion as error:
        raise cluster.document.error(error.cause, error.fix, "spec", "kubernetesVersion") from None
    if not bundle.release:
        fix = "give the release's Bundles file with `bundle` or --bundle"
        raise RenderError("this provider needs an EKS Anywhere bundle", fix)
    return bundle


def load_distro(context: Context, cluster: ClusterFile, version: str) -> Distro:
    url = string(bundle_entry(context, cluster, version).release, "eksD", "manifestUrl")
    # One release alone stands for the cluster's own version.
    is_the_one_meant = version == cluster.spec.kubernetes_version and not mapping(context.values.data, "eksdRelease")
    text, name = context.read("eksdRelease" if is_the_one_meant else ("eksdRelease", version), url)
    components = [each for release in stream.parse(text, name) for each in maps(release.data, "status", "components")]
    assets = [asset for component in components for asset in maps(component, "assets")]
    images = {}
    for key in ("kube-apiserver", "etcd", "coredns"):
        uri = next((string(asset, "image", "uri") for asset in assets if asset.get("name") == f"{key}-image"), "")
        if not (image := reference.parse(context.pins.as_chosen(uri))) or len(major_minor(image.tag)) < 2:
            raise RenderError(f"has no {key}-image", "give an EKS Distro release manifest", Position(name))
        images[key] = {"imageRepository": image.repository.rpartition("/")[0], "imageTag": image.tag}
    for asset in assets:
        if asset.get("name") == "pause-image":  # No object names that of workers which lag the control plane.
            context.mirror(string(asset, "image", "uri"))
    etcd = next((each for each in components if each.get("name") == "etcd"), {})
    archives = [
        string(asset, "archive", "uri") for asset in maps(etcd, "assets") if strings(asset, "arch") == ["amd64"]
    ]
    distro = Distro(images, string(etcd, "gitTag").removeprefix("v"), next(filter(None, archives), ""))
    if major_minor(distro.version) != major_minor(version):
        raise RenderError(
            f"is the release of {distro.version}, but the cluster asks for {version}",
            "give the release of that version",
            Position(name),
        )
    return distro
