"""A release's pinned images, from our own format, EKS Anywhere's or the Machine Config Operator's."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from render import settings
from render.errors import Position, RenderError, suggest
from render.fields import FieldPath, Map, dig, mapping, numbered, string
from render.image import reference
from render.system.files import PathLike, read_text, shipped
from render.yamlio.scalars import as_text
from render.yamlio.source import Source
from render.yamlio.split import load_all

PROXY_IMAGE = "kube-rbac-proxy"
_DEFAULT = shipped("bundles", "default.yaml")

# images.json and image-references name the same images differently. Both spellings work for either.
MCO_IMAGES = {
    "machineConfigOperator": "machine-config-operator",
    "infraImage": "pod",
    "keepalivedImage": "keepalived-ipfailover",
    "corednsImage": "coredns",
    "haproxyImage": "haproxy-router",
    "baremetalRuntimeCfgImage": "baremetal-runtimecfg",
    "oauthProxy": "oauth-proxy",
    "kubeRbacProxy": PROXY_IMAGE,
    "dockerRegistryImage": "docker-registry",
}
_EKS_IMAGES = {
    "cloudStack.clusterAPIController": "manager",
    "cloudStack.kubeRbacProxy": PROXY_IMAGE,
    "cloudStack.kubeVip": "kube-vip",
}


class UnknownKubeVersion(RenderError):
    """An EKS Anywhere bundle has no entry for the version that was asked for."""


class _OwnFormat(settings.Settings):
    name: str = ""
    version: str = ""
    images: Map = {}
    components: str = ""


class Bundle:
    def __init__(self, source: Source, name: str, version: str) -> None:
        self.source = source
        self.name = name
        self.version = version
        self.images: dict[str, str] = {}
        """Each image as it is written. Use `image`, which refuses one that is only a placeholder."""
        self.components = ""
        """Where the release's manifests are, if the bundle says."""
        self.release: Map = {}
        """The chosen entry of an EKS Anywhere bundle."""
        self.entries: list[str] = []
        """The versions of Kubernetes for which it has one."""
        self._paths: dict[str, FieldPath] = {}

    @property
    def folder(self) -> Path:
        return Path(self.source.file).parent

    @property
    def is_default(self) -> bool:
        return self.source.file == str(_DEFAULT)

    @property
    def references(self) -> set[str]:
        """Its images, less those that are only placeholders."""
        return set(filter(reference.parse, self.images.values()))

    def add(self, name: str, image: Any, path: FieldPath, aliases: dict[str, str]) -> None:
        for key in (name, aliases.get(name, name)):
            self.images[key], self._paths[key] = image if isinstance(image, str) else "", path

    def image(self, name: str) -> str:
        if name not in self.images:
            raise self.missing(name)
        if not reference.parse(image := self.images[name]):
            at = self.source.position(self._paths[name])
            raise RenderError(f"the image `{name}` is {image!r}, not an image reference", "pin it to a real image", at)
        return image

    def missing(self, name: str) -> RenderError:
        if self.is_default:
            return RenderError(f"no bundle gives the image `{name}`", "name one with `bundle` or --bundle")
        fix = f"add it there; or {suggest(name, self.images)}" if self.images else "add it there"
        return RenderError(f"the bundle {self.source.file} has no image `{name}`", fix)


def load(path: PathLike | None, kube_version: Any = None) -> Bundle:
    """The bundle in a file; with no file, the shipped one. `kube_version` picks an EKS Anywhere entry."""
    file = str(path or _DEFAULT)
    return _parse(read_text(file), file, "" if kube_version is None else as_text(kube_version))


@lru_cache(maxsize=16)
def _documents(text: str, file: str) -> list[tuple[Any, Source]]:
    """One EKS Anywhere file is asked for several of its entries."""
    return list(load_all(text, file, settings=True))


@lru_cache(maxsize=16)
def _parse(text: str, file: str, kube_version: str) -> Bundle:
    documents = _documents(text, file)
    for data, source in documents:
        kind = string(data, "kind")
        if kind == "Bundles":
            return _eks_anywhere(data, source, kube_version)
        if kind == "ImageStream":
            return _image_references(data, source)
        if kind == "ConfigMap" and (images := string(data, "data", "images.json")):
            inner = settings.load(images, f"{file} (images.json)")[0]
            return _images_json(inner, source, ("data", "images.json"))
    data, source = settings.only_map(documents if len(documents) < 2 else [], file)
    if data.keys() & {"releaseVersion", *MCO_IMAGES}:
        return _images_json(data, source, ())
    if "kind" in data or not data:
        fix = "give a file with `name`, `version` and `images`, an EKS Anywhere Bundles file, or MCO's image list"
        raise RenderError("is not a bundle", fix, Position(file))
    settings.refuse_duplicates(source)
    own = settings.convert(data, _OwnFormat, source.position)
    bundle = Bundle(source, own.name, own.version)
    bundle.components = own.components
    for name, image in own.images.items():
        bundle.add(name, image, ("images", name), {})
    return bundle


def _images_json(data: Map, source: Source, path: FieldPath) -> Bundle:
    bundle = Bundle(source, "machine-config-operator", as_text(data.get("releaseVersion") or ""))
    for name, image in data.items():
        if name != "releaseVersion":
            bundle.add(name, image, (*path, name), MCO_IMAGES)
    return bundle


def _image_references(data: Map, source: Source) -> Bundle:
    # A release payload's copy is named for its version.
    bundle = Bundle(source, "machine-config-operator", string(data, "metadata", "name"))
    aliases = {tag: key for key, tag in MCO_IMAGES.items()}
    for index, tag in numbered(data, "spec", "tags"):
        bundle.add(string(tag, "name"), dig(tag, "from", "name"), ("spec", "tags", index), aliases)
    return bundle


def _eks_anywhere(data: Map, source: Source, wanted: str) -> Bundle:
    entries = {
        as_text(entry.get("kubeVersion")): (index, entry) for index, entry in numbered(data, "spec", "versionsBundles")
    }
    if not entries:
        raise RenderError("has no `spec.versionsBundles`", "use a released Bundles file", source.position())
    version = wanted.removeprefix("v") or max(entries, key=reference.version_numbers)
    if version not in entries:
        cause = f"kubeVersion {wanted!r} is not in the bundle {source.file}"
        raise UnknownKubeVersion(cause, "use one of: " + ", ".join(entries))
    index, entry = entries[version]
    bundle = Bundle(source, string(data, "metadata", "name") or "eks-anywhere", version)
    bundle.release, bundle.entries = entry, list(entries)
    bundle.components = string(entry, "cloudStack", "components", "uri")
    for path, uri in _artifacts(entry, ()):
        if "://" not in uri and not uri.endswith((".yaml", ".tar.gz")):
            bundle.add(".".join(path), uri, ("spec", "versionsBundles", index, *path, "uri"), _EKS_IMAGES)
    return bundle


def _artifacts(node: Map, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if uri := string(node, "uri"):
        yield path, uri
    for key in node:
        yield from _artifacts(mapping(node, key), (*path, key))
