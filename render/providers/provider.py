"""What a provider is, and finding one by its name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Struct

from render.errors import RenderError, suggest
from render.kube.document import Document
from render.manifests.result import Folder
from render.project.context import Context
from render.protect.settings import Protect
from render.settings import Settings
from render.system import plugins

_BUILT_IN = {
    "mco": "mco",
    "cloudstack": "cloudstack",
    "cloudstack-cluster": "cloudstack_cluster.provider",
    "cluster-api": "cluster_api",
}


class Plan(Struct):
    """What a provider hands to the pipeline, which then patches, protects, mirrors and checks it."""

    documents: list[Document]
    protect: Sequence[Protect] = ()
    extra: Mapping[str, str | Plan] | Callable[[Path], Mapping[str, str | Plan]] | None = None
    """Other files, by relative path; or a function that gets the folder `extra`, and is called if they are wanted.

    A `Plan` among them goes through the pipeline as well.
    """
    sets_namespace: bool = False
    """The provider has already put its objects in the target's `namespace`."""
    finish: Callable[[list[Document]], list[Document]] | None = None
    """Given all the target's objects after the last step, those to write."""
    notes: Sequence[str] = ()
    folder: Callable[[list[Document]], Folder] | None = None
    """Given the objects to write, how an output folder is to hold them."""


class Provider(Struct):
    values: type[Settings]
    plan: Callable[[Context, Any], Plan]
    """Gets the target's values as an instance of `values`."""
    bundle: Path | None = None
    """The bundle to use when the target names none."""


def find(name: str) -> Provider:
    if name in _BUILT_IN:
        provider: Provider = import_module(f"render.providers.{_BUILT_IN[name]}").PROVIDER
        return provider
    installed = plugins.entry_points("render.providers")
    if name not in installed:
        raise RenderError(f"there is no provider `{name}`", suggest(name, [*_BUILT_IN, *installed]))
    return plugins.load(installed[name], Provider)
