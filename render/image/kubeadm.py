"""The images that kubeadm pulls for a control plane. No field names them: it joins a repository, a name and a tag."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from render.fields import Map, ensure_map, mapping, maps, string
from render.image.reference import version_numbers
from render.kube.document import Document
from render.kube.ignition import STATIC_PODS

_DEFAULT_REPOSITORY = "registry.k8s.io"
_COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")
# The tag of `pause` that kubeadm asks for, and the minor versions of Kubernetes in which it does.
_PAUSE = {
    "3.4.1": [21],
    "3.5": [22],
    "3.6": [23],
    "3.7": [24],
    "3.8": [25],
    "3.9": [26, 27, 28, 29, 30],
    "3.10": [31, 32, 33],
    "3.10.1": [34, 35],
    "3.10.2": [36],
}
_UNKNOWN_TAG = "${KUBEADM_DEFAULT}"
_CONFIG_PATHS = {
    "KubeadmControlPlane": ("spec", "kubeadmConfigSpec"),
    "KubeadmControlPlaneTemplate": ("spec", "template", "spec", "kubeadmConfigSpec"),
    "KubeadmConfigTemplate": ("spec", "template", "spec"),
    "KubeadmConfig": ("spec",),
}


class _Repository(NamedTuple):
    path: tuple[str, ...]
    """To the map in `clusterConfiguration` whose `imageRepository` sets it."""
    name: str
    images: list[str]
    """Each as `name:tag`."""


def config_of(document: Document) -> Map:
    return mapping(document.data, *_CONFIG_PATHS[document.kind]) if document.kind in _CONFIG_PATHS else {}


def static_pod_files(document: Document) -> Iterator[Map]:
    for file in maps(config_of(document), "files"):
        if string(file, "path").startswith(STATIC_PODS) and not file.get("encoding"):
            yield file


def visit_derived(document: Document, replace: Callable[[str], str]) -> None:
    """Offer each image to `replace`, which can move it to another repository and change nothing else."""
    if document.kind not in ("KubeadmControlPlane", "KubeadmControlPlaneTemplate"):
        return
    repositories = list(_repositories(document))
    moved = [_moved(document, each, replace) for each in repositories]
    if moved != [each.name for each in repositories]:
        for repository, name in zip(repositories, moved, strict=True):
            path = (*_CONFIG_PATHS[document.kind], "clusterConfiguration", *repository.path)
            ensure_map(document.data, *path)["imageRepository"] = name


def may_not_exist(document: Document, image: str) -> bool:
    """A release of EKS Distro lists only its own tag of `pause`."""
    return "-eks-" in string(document.data, "spec", "version") and image.rpartition("/pause:")[2] in _PAUSE


def _moved(document: Document, repository: _Repository, replace: Callable[[str], str]) -> str:
    places = {replace(f"{repository.name}/{image}").removesuffix(f"/{image}") for image in repository.images}
    if len(places) > 1 or ":" in min(places).partition("/")[2]:
        cause = f"kubeadm takes {', '.join(repository.images)} from one repository, under these names"
        raise document.error(cause, f"mirror {repository.name} as a whole")
    return places.pop()


def _repositories(document: Document) -> Iterator[_Repository]:
    cluster = mapping(config_of(document), "clusterConfiguration")
    main = string(cluster, "imageRepository") or _DEFAULT_REPOSITORY
    version = string(document.data, "spec", "version").replace("+", "_") or "${KUBERNETES_VERSION}"
    if version[0].isdigit():
        version = f"v{version}"
    yield _Repository((), main, [f"{name}:{version}" for name in _COMPONENTS] + _pause_images(version))

    others: list[tuple[tuple[str, ...], str, str]] = [
        (("dns",), "coredns", f"{main}/coredns" if main == _DEFAULT_REPOSITORY else main)
    ]
    if not mapping(cluster, "etcd", "external"):
        others.append((("etcd", "local"), "etcd", main))
    for path, name, inherited in others:
        tag = string(cluster, *path, "imageTag") or _UNKNOWN_TAG
        yield _Repository(path, string(cluster, *path, "imageRepository") or inherited, [f"{name}:{tag}"])


def _pause_images(version: str) -> list[str]:
    """EKS Distro's nodes run a `pause` with the release's tag, whichever one kubeadm pulls."""
    minor = version_numbers(version)[1:2]
    tag = next((tag for tag, minors in _PAUSE.items() if minor and minor[0] in minors), _UNKNOWN_TAG)
    return [f"pause:{tag}", f"pause:{version}"] if "-eks-" in version else [f"pause:{tag}"]
