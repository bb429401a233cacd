"""Cluster API as EKS Anywhere ships it: the core, bootstrap, control plane, etcd and machine controllers."""

from pathlib import Path
from typing import Any, Literal

from render.errors import RenderError, suggest
from render.image import bundle, reference
from render.image.bundle import PROXY_IMAGE
from render.kube.document import Document
from render.protect.settings import EVERYTHING
from render.providers import Context, Plan, Protect, Provider, Settings, cloudstack
from render.providers.capi import clusterctl, components
from render.providers.capi.components import CERT_MANAGER, CLOUDSTACK, CORE, INFRASTRUCTURE, Component, ComponentFile


class Values(Settings):
    infrastructure: Literal["vsphere", "nutanix", "tinkerbell", "snow", "docker", "cloudstack"]
    components: str | dict[str, str] = ""
    """Files or URLs in place of the bundle's, by clusterctl's label. One alone is the infrastructure's."""
    metadata: str | dict[str, str] = ""
    variables: dict[str, Any] = {}
    """For the components' `${VAR}` placeholders."""
    overrides_folder: str = ""
    """Where `extra/overrides` will be when clusterctl runs."""
    tls: str = "self-signed"
    """As in `protect`."""
    monitor: bool = False


def plan(context: Context, values: Values) -> Plan:
    if not context.bundle.release:
        raise RenderError(
            "this provider needs an EKS Anywhere bundle", "give its Bundles file with `bundle` or --bundle"
        )
    if context.namespace:
        raise RenderError("each of Cluster API's controllers has a namespace of its own", "drop `namespace`")
    clusterctl.require_absolute(context, values.overrides_folder)
    chosen = [*CORE, INFRASTRUCTURE[values.infrastructure]]
    for component in chosen:
        components.require(context, component)
    _refuse_unknown_labels(context, values, [*chosen, CERT_MANAGER])

    def manifest(component: Component) -> ComponentFile:
        return ComponentFile(component, *_read(context, values, component, "components", component.manifest))

    manifests = [*map(manifest, chosen)]
    variables = context.values.data.get("variables") or {}
    parts = [_protected(context, values, each, each.documents(context, variables)) for each in manifests]

    def extra(folder: Path) -> dict[str, str | Plan]:
        release, overrides = context.bundle.release, clusterctl.overrides_folder(values.overrides_folder, folder)
        files: dict[str, str | Plan] = {"clusterctl.yaml": clusterctl.configuration(context, overrides, chosen)}
        cert_manager = [manifest(CERT_MANAGER)] if CERT_MANAGER.is_in(release) else []
        for each in (*manifests, *cert_manager):
            path = "overrides" / each.component.path(release)
            files[str(path)] = _protected(context, values, each, each.documents(context))
            if each.component is not CERT_MANAGER:
                files[str(path.with_name("metadata.yaml"))], _ = _read(
                    context, values, each.component, "metadata", "metadata"
                )
        return files

    named = [entry for part in parts for entry in part.protect if entry.name != EVERYTHING]
    return Plan([each for part in parts for each in part.documents], [*named, *parts[0].protect], extra)


def _read(context: Context, values: Values, component: Component, key: str, part: str) -> tuple[str, str]:
    is_the_one_meant = isinstance(getattr(values, key), str) and component.name == values.infrastructure
    return components.read(context, component, part, *([key] if is_the_one_meant else [key, component.label]))


def _refuse_unknown_labels(context: Context, values: Values, known: list[Component]) -> None:
    labels = [each.label for each in known]
    for key, given in (("components", values.components), ("metadata", values.metadata)):
        if isinstance(given, dict) and (unknown := [label for label in given if label not in labels]):
            label = unknown[0]
            raise RenderError(
                f"there is no component `{label}`", suggest(label, labels), context.values.position((key, label))
            )


def _protected(context: Context, values: Values, manifest: ComponentFile, documents: list[Document]) -> Plan:
    """Most controllers authorize their scrapers themselves, or listen on loopback. `*` covers the others."""
    if manifest.component is CLOUDSTACK:
        return Plan(documents, [cloudstack.protect_entry(documents, manifest.name, values.tls, values.monitor)])
    # cert-manager cannot wait for a certificate from itself, and is installed before any monitor can be.
    is_first = manifest.component is CERT_MANAGER
    tls, monitor = ("self-signed", False) if is_first else (values.tls, values.monitor)
    return Plan(
        documents,
        [
            Protect(
                workload=EVERYTHING,
                image=_proxy_image(context),
                tls="" if tls == "self-signed" else tls,
                monitor=monitor or None,
            )
        ],
    )


def _proxy_image(context: Context) -> str:
    """A bundle names it under each provider that has ever used it."""
    offered = (image for name, image in context.bundle.images.items() if name.endswith(("kubeProxy", "kubeRbacProxy")))
    return next(filter(reference.parse, offered), "") or bundle.load(None).image(PROXY_IMAGE)


PROVIDER = Provider(Values, plan)
