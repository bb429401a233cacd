"""The one sequence of steps. `build`, `inject`, the KRM function and a provider's extra manifests all go through it.

patch -> set the namespace -> pin -> protect -> patch what that added -> lock -> mirror -> check
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from render.checks import catalogue
from render.findings import Finding
from render.image.bundle import Bundle
from render.image.lock import Lock
from render.image.mirrors import Mirrors
from render.image.pinning import Pins
from render.jobs.criteria import Criteria
from render.kube.document import Document
from render.protect.plan import Entry, Request
from render.protect.step import ADDED_KINDS, Protected, protect, record_consent
from render.transform.patches import Patch, Patcher
from render.wiring import Wiring


class Recipe(Struct, kw_only=True):
    """What the steps are to do. One that is given nothing to do does nothing."""

    bundle: Callable[[], Bundle]
    pins: Pins
    mirrors: Mirrors
    criteria: Criteria
    lock: Lock = field(default_factory=Lock)
    protect: Sequence[Entry] = ()
    keeps_going: bool = False
    patches: Sequence[Patch] = ()
    patches_must_match: bool = True
    moves: bool = False
    """Objects are moved to the namespace. Otherwise it only says where those that have none will go."""
    cluster_scoped: Collection[str] = ()
    namespaces: Sequence[Document] = ()
    """Namespace objects to add, unless the documents have them."""
    placed: Collection[Document] = ()
    """These were told the namespace when they were made."""
    templated: Collection[Document] = ()
    """These say for themselves which of the bundle's images they want."""
    images_in_text: Collection[str] = ()
    sound_parts: set[tuple[str, bytes]] = set()
    reports_unused_waivers: bool = True
    unchecked: Collection[str] = ()
    """Checks that need not run, unless they are denied."""


class Processed(NamedTuple):
    documents: list[Document]
    wiring: Wiring
    findings: list[Finding]
    protected: Protected
    notes: list[str]


def run(documents: list[Document], recipe: Recipe) -> Processed:
    """The documents are edited in place."""
    criteria, notes = recipe.criteria, []
    untouched = {each for each in documents if each.is_encrypted and each.is_as_written}
    patcher = Patcher(recipe.patches, documents)
    documents = patcher.apply(documents)
    if recipe.patches_must_match:  # Early, since `protect` may refuse what the patch was meant to mend.
        patcher.refuse_unmatched(
            except_kinds=[*(ADDED_KINDS if recipe.protect else ()), *(each.kind for each in recipe.namespaces)]
        )

    if criteria.namespace and recipe.moves:
        from render.transform import namespace

        notes += namespace.move(documents, criteria.namespace, recipe.placed, recipe.cluster_scoped)
    if recipe.namespaces:
        present = {each.identity for each in documents if each.kind == "Namespace"}
        documents = patcher.apply([each for each in recipe.namespaces if each.identity not in present]) + documents
    recipe.pins.apply(documents, recipe.templated, criteria.images.fields)

    request = Request(list(recipe.protect), recipe.bundle, keeps_going=recipe.keeps_going)
    protected = protect(partial(criteria.wire, documents, to_edit=True), request, criteria.namespace)
    documents = documents + patcher.apply(protected.added)
    if recipe.patches_must_match:
        patcher.refuse_unmatched()

    notes += recipe.lock.apply(documents, criteria.images.fields)
    recipe.mirrors.apply(documents, recipe.bundle, criteria.images.fields)

    for document in documents:
        if document in untouched and not document.is_as_written:
            raise document.error("it is encrypted with SOPS, and a change would spoil its MAC", "edit it with `sops`")

    own_work = set() if recipe.patches else set(protected.added)
    originals = recipe.mirrors.originals
    held = {mirrored for mirrored, original in originals.items() if recipe.lock.digest_of(original)}
    images = replace(criteria.images, in_text=recipe.images_in_text, held=held)
    wiring = criteria.wire(documents, protected.namespace, unmirrored=originals, own_work=own_work, images=images)
    wiring.sound_parts = recipe.sound_parts
    findings = []
    if not recipe.lock.is_gathering:  # Or else only the images are wanted.
        record_consent(wiring, request.entries)
        findings = catalogue.run(
            wiring, criteria.deny, report_unused=recipe.reports_unused_waivers, skip=recipe.unchecked
        )
    return Processed(documents, wiring, findings, protected, notes + protected.notes + wiring.notes)
