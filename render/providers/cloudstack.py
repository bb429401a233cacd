"""The CloudStack provider for Cluster API (CAPC), behind the proxy and on the bundle's images."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import field

from render.fields import string
from render.kube.document import Document
from render.providers import Context, Plan, Protect, Provider, Settings
from render.providers.capi import clusterctl, components
from render.providers.capi.components import CLOUDSTACK, ComponentFile
from render.system.files import shipped
from render.wiring.binds import IMPLIED_SWITCHES

_METRICS_PORT = 8080


class Values(Settings):
    components: str = ""
    """A file or URL in place of the bundle's."""
    metadata: str = ""
    variables: dict[str, Any] = field(default_factory=dict)
    """For the components' `${VAR}` placeholders."""
    overrides_folder: str = ""
    """Where `extra/overrides` will be when clusterctl runs."""
    tls: str = "self-signed"
    """As in `protect`."""
    monitor: bool = False


def plan(context: Context, values: Values) -> Plan:
    release = context.bundle.release
    clusterctl.require_absolute(context, values.overrides_folder)
    if release:
        components.require(context, CLOUDSTACK)
    if not values.components and not context.bundle.components:
        documents = context.render(shipped("templates", "cloudstack", "controller.yaml.j2"))
        return _protected(values, documents, "the shipped template")
    checksum = string(release, CLOUDSTACK.key, "components", "sha256")
    manifest = ComponentFile(CLOUDSTACK, *context.read("components", context.bundle.components, checksum))
    result = _protected(values, manifest.documents(context, context.values.data.get("variables") or {}), manifest.name)
    if release:
        result.extra = partial(_extra, context, values, manifest)
    return result


def _protected(values: Values, documents: list[Document], file: str) -> Plan:
    return Plan(documents, [protect_entry(documents, file, values.tls, values.monitor)])


def protect_entry(documents: list[Document], file: str, tls: str, monitor: bool) -> Protect:
    pod, manager = components.manager(documents, file)
    # Releases with Cluster API's diagnostics flags have no other; the older ones have --metrics-bind-addr.
    flag = next((f"--{key}" for key in IMPLIED_SWITCHES if key in manager.flags), "--metrics-bind-addr")
    return Protect(
        workload=pod.name,
        port=_METRICS_PORT,
        container="manager",
        bind_arg=f"{flag}=127.0.0.1:{_METRICS_PORT}",
        tls=tls,
        monitor=monitor,
        cmd=[],
    )


def _extra(context: Context, values: Values, manifest: ComponentFile, folder: Path) -> dict[str, str | Plan]:
    """clusterctl's configuration, and CAPC's part of its overrides folder, placeholders and all."""
    metadata, _ = components.read(context, CLOUDSTACK, "metadata", "metadata")
    path = "overrides" / CLOUDSTACK.path(context.bundle.release)
    return {
        "clusterctl.yaml": clusterctl.configuration(
            context, clusterctl.overrides_folder(values.overrides_folder, folder)
        ),
        str(path): _protected(values, manifest.documents(context), manifest.name),
        str(path.with_name("metadata.yaml")): metadata,
    }


PROVIDER = Provider(Values, plan, shipped("bundles", "cloudstack.yaml"))
