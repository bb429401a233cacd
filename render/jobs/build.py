"""Building one target: its provider's and its sources' objects, through the steps."""

from contextlib import nullcontext, suppress
from copy import copy
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from render import settings
from render.errors import RenderError
from render.findings import FindingsError, errors
from render.jobs import steps
from render.jobs.criteria import Criteria, protect_entries
from render.jobs.steps import Recipe
from render.kube import stream
from render.kube.document import Document
from render.kube.kinds import EVER_PRESENT
from render.kube.schema.shapes import Schemas
from render.manifests.result import Result
from render.options.sections import Item
from render.project.context import Context
from render.project.file import Target
from render.project.run import Run
from render.project.sources import Sources, load_patches
from render.project.values import Unread
from render.protect.plan import Entry
from render.providers import Plan, Provider
from render.providers.provider import find as find_provider
from render.secrets import origins
from render.system.files import MANIFEST_SUFFIXES
from render.transform import gitops
from render.transform.patches import Patcher
from render.yamlio.source import Source


class Built(Struct, frozen=True):
    result: Result
    """The objects in apply order, with the findings, errors included."""
    unread: list[Unread]
    context: Context


class _Rendered(Struct, frozen=True):
    documents: list[Document]
    templated: set[Document]
    placed: set[Document]
    folders: dict[Source, str]
    """The name of the source from which each text came."""
    notes: list[str]


def build(target: Target, run: Run, is_gathering: bool = False) -> Built:
    """With `is_gathering`, a tag that the lock lacks is noted, and is no error."""
    named = target.settings.setting("provider")
    if not named.value and not target.sources:
        raise RenderError(
            f"the target `{target.name}` has nothing to render", "give it `sources` or a `provider`", named.position()
        )
    with named.blaming():
        provider = find_provider(named.value) if named.value else None
        context = Context(target, provider.bundle if provider else None, run, is_gathering)
        plan = _plan(provider, context) if provider else Plan([])
    rendered = _render(plan, context)
    recipe = _recipe(context)
    if callable(plan.extra) and recipe.criteria.deny & {"image-unpinned", "image-unmirrored"}:
        plan.extra(Path("/"))  # For the images that those files name.
    provided = [Entry(entry, is_default=True) for entry in plan.protect]
    namespaces = _namespaces_to_create(context, rendered.folders)
    own = replace(
        recipe,
        protect=[*provided, *recipe.protect],
        templated=rendered.templated,
        placed=rendered.placed,
        namespaces=namespaces,
        images_in_text=context.images_in_text,
    )
    outcome = steps.run(rendered.documents, own)

    extra = partial(_extra, plan, recipe)
    if context.pins.unused:
        extra(Path("/"))  # What clusterctl installs may be what uses them.
    with target.settings.setting("images").blaming():
        context.pins.refuse_unused(outcome.documents)
    unread = context.unread()
    left_over = [str(each) for each in unread if each.users == 1]
    documents, wiring = outcome.documents, outcome.wiring
    if plan.finish:
        documents = plan.finish(documents)
        wiring = recipe.criteria.wire(documents, wiring.namespace, unmirrored=context.mirrors.originals)
    notes = [*plan.notes, *context.notes, *rendered.notes, *left_over, *outcome.notes, *context.mirrors.notes()]
    documents, values = stream.in_apply_order(documents), context.all_values
    result = Result(documents, wiring, outcome.findings, outcome.protected.changes, notes, extra=extra, values=values)
    result.refused = outcome.protected.refused
    if plan.folder:
        result.folder = plan.folder(documents)
    elif target.settings.setting("layout").value == "sources":
        _lay_out(result, rendered.folders, named.value or "manifests", namespaces)
    if target.decrypted:
        result.hide_in_messages(origins.finder_of(origins.decrypted(documents, values)).hidden)
    return Built(result, unread, context)


def _lay_out(result: Result, folders: dict[Source, str], otherwise: str, created: list[Document]) -> None:
    """What `protect` adds has its workload's text, and so its folder. Helm would delete no CRD or new Namespace."""
    schemas = Schemas(result.wiring.by_kind["CustomResourceDefinition"])
    for document in result.documents:
        result.folders[document] = folders.get(document.source, otherwise)
        if document.kind == "CustomResourceDefinition" or document in created:
            gitops.keep(document)
        elif not document.namespace and schemas.is_namespaced(document):
            result.notes.append(f"{document} has no namespace, which Flux and Argo CD need; give its source one")


def before_the_steps(target: Target, run: Run) -> tuple[list[Document], Context] | None:
    """The objects that the values can reach, patched. None if a source that reads them fails."""
    documents: list[Document] = []
    try:
        name = target.settings.setting("provider").value
        provider = find_provider(name) if name else None
        context = Context(target, provider.bundle if provider else None, run)
        documents += _plan(provider, context).documents if provider else ()
        sources = Sources(context)
        for entry in target.sources:
            source = entry.settings
            is_plain = source.url or source.kustomize or source.path.endswith(MANIFEST_SUFFIXES)
            with suppress(RenderError) if is_plain else nullcontext():
                documents += (each for loaded in sources.load(entry) for each in loaded.documents)
        patches = [each for item in target.settings.entries("patches") for each in load_patches(item, context)]
        return Patcher(patches, documents).apply(documents), context
    except RenderError:
        return None


def _plan(provider: Provider, context: Context) -> Plan:
    known = provider.values.__struct_encode_fields__
    context.values_read |= {(key,) for key in known}
    given = {key: value for key, value in context.values.data.items() if key in known}
    return provider.plan(context, settings.convert(given, provider.values, context.values.position))


def _render(plan: Plan, context: Context) -> _Rendered:
    """The provider's objects, then the sources', which replace those of the same identity."""
    sources, entries = Sources(context), context.target.sources
    folders: dict[Source, str] = {}
    templated, placed = set(plan.documents), set(plan.documents if plan.sets_namespace else ())
    own: list[Document] = []
    apart: list[tuple[list[Document], str]] = []
    for entry in entries:
        first = len(own)
        with entry.parts[-1].blaming():
            for documents, origin in sources.load(entry):
                own += documents
                folders |= dict.fromkeys((each.source for each in documents), entry.name)
                if origin == "template":
                    templated.update(documents)
                elif origin == "helm":
                    placed.update(documents)
                    if not (entry.settings.namespace or context.namespace):  # It was rendered for this one.
                        apart.append((documents, "default"))
        if entry.settings.namespace:
            apart.append((own[first:], entry.settings.namespace))
    notes = sources.notes + _place(apart, own, placed, context)
    if entries and not own and not plan.documents:
        fix = "check the values that switch them on; or drop the target"
        raise RenderError("the sources give no objects at all", fix, entries[0].item.position())
    replaced = {document.identity for document in own} if plan.documents else set()
    kept = [document for document in plan.documents if document.identity not in replaced]
    return _Rendered(kept + own, templated, placed, folders, notes)


def _place(
    apart: list[tuple[list[Document], str]], everything: list[Document], placed: set[Document], context: Context
) -> list[str]:
    """Move each source that has a namespace of its own there, out of reach of the target's."""
    notes = []
    for documents, name in apart:
        from render.transform import namespace

        notes += namespace.move(documents, name, placed, context.target.settings.values_of("clusterScoped"), everything)
        placed.update(documents)
    return notes


def _namespaces_to_create(context: Context, folders: dict[Source, str]) -> list[Document]:
    """Each is noted in `folders` under the first source that needs it."""
    config = context.target.settings
    for_all = config.setting("createNamespace")
    wanted: dict[str, tuple[Item, str]] = {}
    if for_all.value and (provider := config.setting("provider").value):
        wanted[context.namespace] = for_all, provider
    for entry in context.target.sources:
        if for_all.value or entry.settings.create_namespace:
            wanted.setdefault(entry.settings.namespace or context.namespace, (entry.item, entry.name))
    created = []
    for name, (item, folder) in wanted.items():
        if name and name not in EVER_PRESENT:
            source = copy(item.section.source or Source("", ""))
            folders[source] = folder
            data = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
            created.append(Document(data, source, (*item.section.path, *item.path)))
    return created


def _recipe(context: Context) -> Recipe:
    config, patches = context.target.settings, []
    for item in config.entries("patches"):
        with item.blaming():
            patches += load_patches(item, context)
    return Recipe(
        bundle=lambda: context.bundle,
        pins=context.pins,
        mirrors=context.mirrors,
        lock=context.lock,
        criteria=Criteria.of(config, context.target.is_shared),
        protect=protect_entries(config),
        keeps_going=bool(config.setting("keepGoing").value),
        patches=patches,
        moves=True,
        sound_parts=context.run.sound_parts,
        cluster_scoped=config.values_of("clusterScoped"),
    )


def _extra(plan: Plan, recipe: Recipe, folder: Path) -> dict[str, str]:
    files = plan.extra(folder) if callable(plan.extra) else plan.extra or {}
    return {path: file if isinstance(file, str) else _nested(file, recipe) for path, file in files.items()}


def _nested(plan: Plan, recipe: Recipe) -> str:
    """Manifests among a provider's extra files get those of the target's settings that fit them."""
    provided = [Entry(entry, is_default=True) for entry in plan.protect]
    fitting = replace(
        recipe,
        protect=[*provided, *(entry._replace(is_optional=True) for entry in recipe.protect)],
        keeps_going=False,
        patches_must_match=False,
        templated=set(plan.documents),
        placed=set(plan.documents if plan.sets_namespace else ()),
        reports_unused_waivers=False,
    )
    outcome = steps.run(plan.documents, fitting)
    if errors(outcome.findings):
        raise FindingsError(outcome.findings)
    return stream.to_yaml(outcome.documents)
