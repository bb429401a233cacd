"""clusterctl's configuration file, made from an EKS Anywhere bundle."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import Map, mapping, string
from render.image import reference
from render.image.bundle import PROXY_IMAGE
from render.patterns import lazy
from render.project.context import Context
from render.yamlio.writer import dump


class Component(Struct, frozen=True):
    name: str
    type: str
    label: str
    """Its folder among the overrides, and its key under `images`."""


# By the bundle's key. Which images each one has is read from the bundle.
_COMPONENTS = {
    "clusterAPI": Component("cluster-api", "CoreProvider", "cluster-api"),
    "bootstrap": Component("kubeadm", "BootstrapProvider", "bootstrap-kubeadm"),
    "controlPlane": Component("kubeadm", "ControlPlaneProvider", "control-plane-kubeadm"),
    **{
        f"etcdadm{part.title()}": Component(f"etcdadm-{part}", "BootstrapProvider", f"bootstrap-etcdadm-{part}")
        for part in ("bootstrap", "controller")
    },
    **{
        key: Component(key.lower(), "InfrastructureProvider", f"infrastructure-{key.lower()}")
        for key in ("aws", "cloudStack", "docker", "nutanix", "snow", "tinkerbell", "vSphere")
    },
}
_CERT_MANAGER = Component("cert-manager", "", "cert-manager")
# Images that run in the workload cluster, not in the provider's own Deployment.
_NOT_IN_COMPONENTS = lazy(r"\.(kubeVip|envoy|cloudProvider|bottlerocket\w+)$|^vSphere\.(manager|driver|syncer)$|\..*\.")


def components_path(release: Map, key: str) -> PurePosixPath:
    """`LABEL/VERSION/FILE`, the layout that clusterctl demands. The version is the folder in the bundle's URI."""
    uri = PurePosixPath(
        string(release, key, "manifest" if key == "certManager" else "components", "uri").partition("?")[0]
    )
    version = uri.parent.name
    if not re.match(r"v\d+\.\d+", version):
        version = string(release, key, "version").partition("+")[0]
    return PurePosixPath(_COMPONENTS.get(key, _CERT_MANAGER).label, version, uri.name)


def configuration(context: Context, overrides_folder: str) -> str:
    release = context.bundle.release
    present = {key: each for key, each in _COMPONENTS.items() if string(release, key, "components", "uri")}

    def location(key: str) -> Map:
        path = components_path(release, key)
        return {"url": f"{overrides_folder}/{path}", "version": path.parent.name}

    config: Map = {
        "providers": [{"name": each.name, "type": each.type, **location(key)} for key, each in present.items()],
        "overridesFolder": overrides_folder,
        "images": dict(
            pair
            for key, each in {"certManager": _CERT_MANAGER, **present}.items()
            for pair in _overrides(context, key, each)
        ),
    }
    if mapping(release, "certManager", "manifest"):
        config["cert-manager"] = {"timeout": "30m", **location("certManager")}
    return dump(config)


def _overrides(context: Context, key: str, component: Component) -> Iterator[tuple[str, Map]]:
    """One entry for each image, never one for the component: its `tag` would retag the proxy too."""
    seen: dict[str, Map] = {}
    for name in (
        name for name in context.bundle.images if name.startswith(f"{key}.") and not _NOT_IN_COMPONENTS.search(name)
    ):
        original = reference.parse(context.bundle.image(name))
        image = reference.parse(context.mirror(context.bundle.image(name)))
        assert image and original
        # `repository` replaces all before the last slash, and clusterctl refuses a name that is not in full.
        repository, _, base = image.repository.rpartition("/")
        override = {"repository": repository, **({"tag": image.tag} if image.tag else {})}
        # clusterctl keeps a digest that is in the components, as in CAPC's, but cannot put one there.
        if image.digest and not image.tag and key != "cloudStack":
            cause = f"`{name}` has only a digest, which clusterctl's overrides cannot express"
            raise RenderError(cause, "give it a tag as well", Position(context.bundle.source.file))
        in_components = base if key == "cloudStack" else PROXY_IMAGE if name.endswith("Proxy") else original.name
        if base != in_components:
            override["name"] = base
        entry = f"{component.label}/{in_components}"
        if seen.setdefault(entry, override) != override:
            raise RenderError(
                f"two images of {key} are named {base}, and clusterctl cannot tell them apart",
                "rename one",
                Position(context.bundle.source.file),
            )
    yield from seen.items()
