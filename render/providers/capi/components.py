"""The Cluster API providers of an EKS Anywhere bundle, and reading their manifests. A new provider is a row."""

import re
from pathlib import PurePosixPath

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import Map, string
from render.image import reference, visitor
from render.image.visitor import Found
from render.kube import stream
from render.kube.document import Document
from render.project.context import Context
from render.providers.capi.variables import substitute
from render.wiring import Pod, Wiring
from render.wiring.containers import Container


class Component(Struct, frozen=True):
    key: str
    """In the bundle."""
    name: str
    type: str
    label: str
    """Its folder among the overrides, and its key under `images`."""
    image: str = "controller"
    """The key, below its own, of the image of its container `manager`."""
    manifest: str = "components"

    def is_in(self, release: Map) -> bool:
        """A provider that has been dropped keeps its place, with placeholders in it."""
        return string(release, self.key, self.manifest, "uri") not in ("", "<placeholder>")

    def path(self, release: Map) -> PurePosixPath:
        """`LABEL/VERSION/FILE`, the layout that clusterctl demands. The version is the folder in the bundle's URI."""
        uri = PurePosixPath(string(release, self.key, self.manifest, "uri").partition("?")[0])
        version = uri.parent.name
        if not re.match(r"v\d+\.\d+", version):
            version = string(release, self.key, "version").partition("+")[0]
        return PurePosixPath(self.label, version, uri.name)


def _infrastructure(key: str, image: str = "clusterAPIController") -> Component:
    return Component(key, key.lower(), "InfrastructureProvider", f"infrastructure-{key.lower()}", image)


CORE = (
    Component("clusterAPI", "cluster-api", "CoreProvider", "cluster-api"),
    Component("bootstrap", "kubeadm", "BootstrapProvider", "bootstrap-kubeadm"),
    Component("controlPlane", "kubeadm", "ControlPlaneProvider", "control-plane-kubeadm"),
    Component("etcdadmBootstrap", "etcdadm-bootstrap", "BootstrapProvider", "bootstrap-etcdadm-bootstrap"),
    Component("etcdadmController", "etcdadm-controller", "BootstrapProvider", "bootstrap-etcdadm-controller"),
)
INFRASTRUCTURE = {
    each.name: each
    for each in (
        _infrastructure("aws", image="controller"),
        _infrastructure("cloudStack"),
        _infrastructure("docker", image="manager"),
        _infrastructure("nutanix"),
        _infrastructure("snow", image="manager"),
        _infrastructure("tinkerbell"),
        _infrastructure("vSphere"),
    )
}
CLOUDSTACK = INFRASTRUCTURE["cloudstack"]
CERT_MANAGER = Component("certManager", "cert-manager", "", "cert-manager", image="", manifest="manifest")


def require(context: Context, component: Component) -> None:
    if component.is_in(release := context.bundle.release):
        return
    others = ", ".join(name for name, each in INFRASTRUCTURE.items() if each.is_in(release))
    why = "; EKS Anywhere dropped CloudStack in v0.26" if component is CLOUDSTACK else ""
    fix = f"use a bundle that has it; or the provider `cluster-api`, with one of: {others}" if others else "use another"
    raise RenderError(f"the bundle has no {component.key}{why}", fix, Position(context.bundle.source.file))


class ComponentFile(Struct, frozen=True):
    """A component's objects, as text with placeholders."""

    component: Component
    text: str
    name: str

    def documents(self, context: Context, variables: Map | None = None) -> list[Document]:
        """On the bundle's images. Without `variables`, the placeholders stay."""
        if variables is None:
            documents = stream.parse(self.text, self.name)
        else:  # Snow's has a variable for its image, which is about to be set.
            filled = substitute(self.text, self.name, {"SNOW_CONTROLLER_IMAGE": "manager", **variables})
            documents = stream.parse(filled.text, self.name, filled)
        self._pin(context, documents)
        return documents

    def _pin(self, context: Context, documents: list[Document]) -> None:
        key, bundle = self.component.key, context.bundle
        if self.component.image:
            _, container = manager(documents, self.name)
            name = "manager" if self.component is CLOUDSTACK else f"{key}.{self.component.image}"
            container.data["image"] = bundle.image(name)
            return
        offered = (reference.parse(image) for name, image in bundle.images.items() if name.startswith(f"{key}."))
        by_name = {image.name: image.repository + image.version for image in offered if image}

        def namesake(found: Found) -> str:
            image = reference.parse_loosely(found.text)
            return by_name.get(image.name, found.text) if image else found.text

        for document in documents:
            visitor.visit(document, namesake)


def manager(documents: list[Document], file: str) -> tuple[Pod, Container]:
    """clusterctl knows a provider's controller as the container named `manager`, and so do we."""
    pods = Wiring(documents, to_edit=True).pods
    found = [(pod, each) for pod in pods for each in pod.containers if each.name == "manager"]
    if len(found) != 1:
        cause = f"has {len(found)} containers named `manager`, not one"
        raise RenderError(cause, "give the provider's file of components", Position(file))
    return found[0]


def read(context: Context, component: Component, part: str, *value: str) -> tuple[str, str]:
    """The text and name of a component's file: that which the value at this path names, or else the bundle's."""
    described = context.bundle.release.get(component.key) or {}
    return context.read(value, string(described, part, "uri"), string(described, part, "sha256"))
