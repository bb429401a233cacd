"""The CloudStack provider for Cluster API (CAPC), behind the proxy and on the bundle's images."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import field

from render.errors import Position, RenderError
from render.fields import string
from render.kube import stream
from render.kube.document import Document
from render.providers import Context, Plan, Protect, Provider, Settings
from render.providers.capi import clusterctl
from render.providers.capi.variables import substitute
from render.system.files import shipped
from render.wiring import Wiring
from render.wiring.binds import IMPLIED_SWITCHES

_METRICS_PORT = 8080


class Values(Settings):
    components: str = ""
    metadata: str = ""
    variables: dict[str, Any] = field(default_factory=dict)
    overrides_folder: str = ""
    tls: str = "self-signed"
    monitor: bool = False


def plan(context: Context, values: Values) -> Plan:
    release = context.bundle.release
    if not values.components and not context.bundle.components:
        documents = context.render(shipped("templates", "cloudstack", "controller.yaml.j2"))
        return _protected(context, values, documents, "the shipped template")
    text, name = context.read(
        "components", context.bundle.components, string(release, "cloudStack", "components", "sha256")
    )
    filled = substitute(text, name, context.values.data.get("variables") or {})
    result = _protected(context, values, stream.parse(filled.text, name, filled), name)
    if release:
        result.extra = partial(_extra, context, values, text, name)
    return result


def _protected(context: Context, values: Values, documents: list[Document], name: str) -> Plan:
    """clusterctl knows a provider's controller as the container named `manager`, and so do we."""
    managers = [
        (pod, each) for pod in Wiring(documents, to_edit=True).pods for each in pod.containers if each.name == "manager"
    ]
    if len(managers) != 1:
        raise RenderError(
            f"has {len(managers)} containers named `manager`, not one",
            "give CAPC's infrastructure-components.yaml",
            Position(name),
        )
    pod, manager = managers[0]
    manager.data["image"] = context.bundle.image("manager")
    # Releases with Cluster API's diagnostics flags have no other; the older ones have --metrics-bind-addr.
    flag = next((f"--{key}" for key in IMPLIED_SWITCHES if key in manager.flags), "--metrics-bind-addr")
    entry = Protect(
        workload=pod.name,
        port=_METRICS_PORT,
        container="manager",
        bind_arg=f"{flag}=127.0.0.1:{_METRICS_PORT}",
        tls=values.tls,
        monitor=values.monitor,
        cmd=[],
    )
    return Plan(documents, [entry])


def _extra(context: Context, values: Values, text: str, name: str, folder: Path) -> dict[str, str | Plan]:
    """clusterctl's configuration, and CAPC's part of its overrides folder, placeholders and all."""
    release = context.bundle.release
    metadata = release["cloudStack"].get("metadata")
    described, _ = context.read("metadata", string(metadata, "uri"), string(metadata, "sha256"))
    components = clusterctl.components_path(release, "cloudStack")
    return {
        "clusterctl.yaml": clusterctl.configuration(context, values.overrides_folder or str(folder / "overrides")),
        f"overrides/{components}": _protected(context, values, stream.parse(text, name), name),
        f"overrides/{components.with_name('metadata.yaml')}": described,
    }


PROVIDER = Provider(Values, plan, shipped("bundles", "cloudstack.yaml"))
