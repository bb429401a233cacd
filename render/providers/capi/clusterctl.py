"""clusterctl's configuration file, made from an EKS Anywhere bundle."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from render.errors import Position, RenderError
from render.fields import Map
from render.image import reference
from render.image.bundle import PROXY_IMAGE
from render.project.context import Context
from render.providers.capi.components import CERT_MANAGER, CORE, INFRASTRUCTURE, Component
from render.yamlio.writer import dump

# Images that run in the workload cluster, not in the provider's own Deployment.
_NOT_IN_COMPONENTS = re.compile(
    r"\.(kubeVip|envoy|cloudProvider|bottlerocket\w+)$|^vSphere\.(manager|driver|syncer)$|\..*\."
)


def require_absolute(context: Context, folder: str) -> None:
    if folder and not folder.startswith(("/", "$")):
        cause = "`overridesFolder` is relative, and clusterctl takes only absolute paths"
        raise RenderError(cause, "start it with /", context.values.position(("overridesFolder",)))


def overrides_folder(given: str, extra: Path) -> str:
    return given.rstrip("/") or str(extra.absolute() / "overrides")


def configuration(context: Context, folder: str, pinned: Sequence[Component] = ()) -> str:
    """For the `pinned` components, whose files have their images already; or else for all, with image overrides."""
    release = context.bundle.release
    present = pinned or [each for each in (*CORE, *INFRASTRUCTURE.values()) if each.is_in(release)]

    def location(component: Component) -> Map:
        path = component.path(release)
        return {"url": f"{folder}/{path}", "version": path.parent.name}

    config: Map = {
        "providers": [{"name": each.name, "type": each.type, **location(each)} for each in present],
        "overridesFolder": folder,
    }
    if not pinned:
        config["images"] = dict(pair for each in (CERT_MANAGER, *present) for pair in _overrides(context, each))
    if CERT_MANAGER.is_in(release):
        config["cert-manager"] = {"timeout": "30m", **location(CERT_MANAGER)}
    return dump(config)


def _overrides(context: Context, component: Component) -> Iterator[tuple[str, Map]]:
    """One entry for each image, never one for the component: its `tag` would retag the proxy too."""
    key = component.key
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
