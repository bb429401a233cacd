"""Building one target: render, patch, pin, protect, mirror, check."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from render import checks, providers, settings, sources, stream
from render.context import Context
from render.download import Downloader
from render.errors import Position, RenderError
from render.files import read_text
from render.project import Target
from render.protect import Entry, Protect, Protected, accept_open_ports, protect
from render.providers import Plan, Provider
from render.result import Result
from render.transform import images, namespace, patches
from render.yamlio.split import load_all
from render.yamlio.writer import dump


def build(target: Target, downloader: Downloader) -> Result:
    """The target's objects in apply order, with its findings, errors included."""
    config = target.settings
    if not config.provider and not config.sources:
        raise RenderError(
            f"the target `{target.name}` has nothing to render", "give it `sources` or a `provider`", target.position()
        )
    with blaming(target, "provider"):
        provider = providers.find(config.provider) if config.provider else None
    with blaming(target, "mirrors"):
        context = Context(target, provider.bundle if provider else None, downloader)
    if context.bundle_path and not provider:
        context.bundle_for(context.values.data.get("kubeVersion"))  # A broken one is an error even if unused.
    with blaming(target):
        plan = _plan(provider, target, context) if provider else Plan([])
    loaded: list[sources.Loaded] = []
    for index, source in enumerate(config.sources):
        with blaming(target, "sources", index):
            loaded += sources.load(source, context)

    protected = _transform(target, context, plan, loaded)
    documents = stream.in_apply_order(protected.documents)
    shared = "waive" not in target.own and bool(target.shared_layers)
    waivers = [
        checks.Waiver(text, partial(target.position, "waive", index), shared) for index, text in enumerate(config.waive)
    ]
    waivers += [checks.Waiver(text, quiet=bool(target.shared_layers)) for text in target.extra_waivers]
    findings = accept_open_ports(checks.run(documents, waivers, namespace=protected.namespace), protected)

    def extra(folder: Path) -> dict[str, str]:
        files = plan.extra(folder) if plan.extra else {}
        return {path: file if isinstance(file, str) else finish(file) for path, file in files.items()}

    def finish(nested: Plan) -> str:
        return stream.to_yaml(_transform(target, context, nested, None).documents)

    return Result(documents, findings, protected.changes, protected.notes + context.mirror.notes(), extra=extra)


def _plan(provider: Provider, target: Target, context: Context) -> Plan:
    known = set(provider.values.__struct_encode_fields__)
    # Any other key is a mistake, unless the target's own templates or other targets may be reading it.
    meant = {
        key for layer in target.layers if not any(layer is each for each in target.shared_layers) for key in layer.data
    }
    meant = set() if target.settings.sources else meant - {"kubeVersion"}
    values = {key: value for key, value in context.values.data.items() if key in known or key in meant}
    return provider.plan(context, settings.convert(values, provider.values, context.values.position))


def _transform(target: Target, context: Context, plan: Plan, loaded: list[sources.Loaded] | None) -> Protected:
    """`loaded` is None for a provider's extra file, which the target's settings need not match."""
    config, whole = target.settings, loaded is not None
    own = [document for each in loaded or () for document in each.documents]
    replaced = {document.identity for document in own} if plan.documents else ()
    documents = [document for document in plan.documents if document.identity not in replaced] + own
    documents = patches.apply(documents, _patches(target, context), must_match=whole) if config.patches else documents

    if config.namespace:
        placed = {document for each in loaded or () if each.origin == "helm" for document in each.documents}
        with blaming(target, "namespace"):
            namespace.move(documents, config.namespace, placed | set(plan.documents if plan.sets_namespace else ()))
    if whole and (config.images or (context.bundle_path and own)):
        # A template says for itself which of the bundle's images it wants.
        by_hand = {
            *plan.documents,
            *(each for part in loaded or () if part.origin == "template" for each in part.documents),
        }
        with blaming(target, "images"):
            images.pin(
                [each for each in documents if config.images or each not in by_hand],
                context.bundle,
                config.images,
                by_hand,
            )

    entries = []
    for index, entry in enumerate(config.protect):
        with blaming(target, "protect", index):
            entries.append(
                Entry(
                    Protect(workload=entry) if isinstance(entry, str) else entry,
                    partial(target.position, "protect", index),
                )
            )
    if not whole:
        entries = [each for each in entries if any(each.settings.name == document.name for document in documents)]
    # The user's entry for a workload takes the place of the provider's.
    overridden = {each.settings.name for each in entries}
    entries = [Entry(entry) for entry in plan.protect if entry.name not in overridden] + entries
    protected = protect(documents, entries, lambda: context.bundle, config.namespace)

    if config.mirrors:
        context.mirror.apply(protected.documents, set(context.bundle.images.values()))
    return protected


def _patches(target: Target, context: Context) -> Iterator[patches.Patch]:
    for index, entry in enumerate(target.settings.patches):
        entry = patches.PatchSettings(path=entry) if isinstance(entry, str) else entry
        with blaming(target, "patches", index):
            if bool(entry.path) == (entry.patch is not None):
                raise RenderError("a patch needs one of `path` and `patch`", "give exactly one")
            where = partial(target.position, "patches", index)
            path = target.folder / entry.path
            output = context.expand(path) if path.suffix == ".j2" else None
            text = (
                output.text
                if output
                else read_text(path)
                if entry.path
                else _inline(target.raw("patches", index, "patch"))
            )
            if (
                not (
                    found := list(load_all(text, os.fspath(path) if entry.path else f"{where()} (patch)", slots=output))
                )
                and not output
            ):
                raise RenderError("the patch is empty", "write it, or drop the entry")
        yield from (patches.Patch(body, entry, source.position if entry.path else where) for body, source in found)


def _inline(patch: object) -> str:
    """As text, to be read as manifests are: numbers as Kubernetes sees them, and placeholders with their quoting."""
    return patch if isinstance(patch, str) else dump(patch)


@contextmanager
def blaming(target: Target, *path: str | int) -> Iterator[None]:
    """An error that knows no position of its own is blamed on this setting."""
    try:
        yield
    except RenderError as error:
        position: Position | None = error.at or target.position(*path)
        raise error.located(position) from None
