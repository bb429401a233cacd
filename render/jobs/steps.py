"""The one sequence of steps. `build`, `inject`, the KRM function and a provider's extra manifests all go through it.

patch -> set the namespace -> pin -> protect -> patch what that added -> lock -> mirror -> check
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from render import checks
from render.findings import Finding
from render.image.bundle import Bundle
from render.image.lock import Lock
from render.image.mirrors import ImageSettings, Mirrors
from render.image.pinning import Pins
from render.image.visitor import Field
from render.kube.document import Document
from render.kube.payload import Variant
from render.kube.schema.served import Minor, minor_of
from render.project.pieces import Composed, Piece
from render.protect import ADDED_KINDS, Entry, Protected, Request, protect
from render.protect.settings import as_entry
from render.transform.patches import Patch, Patcher
from render.wiring import Wiring
from render.wiring.apps import App


class Criteria(Struct, frozen=True):
    """How objects are to be read and judged."""

    apps: Sequence[App] = ()
    waivers: Sequence[checks.Waiver] = ()
    deny: Sequence[checks.Denial] = ()
    minor: Minor | None = None
    images: ImageSettings = ImageSettings()
    variant: Variant = Variant()

    @classmethod
    def of(cls, settings: Composed, is_shared: Callable[[Piece], bool]) -> Criteria:
        """A waiver is not reported as unused if other targets or clusters share its piece of the settings."""
        waivers = [
            checks.Waiver(each.value, each.position, is_shared(each.piece)) for each in settings.entries("waive")
        ]
        deny = [checks.Denial(each.value, each.position) for each in settings.entries("deny")]
        version = settings.setting("kubeVersion")
        with version.blaming():
            minor = minor_of(version.value) if version.value else None
        fields = []
        for item in settings.entries("imageFields"):
            with item.blaming():
                fields.append(Field.parse(item.value))
        images = ImageSettings(fields, list(settings.merged("mirrors").values()))
        feature_set = settings.setting("featureSet")
        with feature_set.blaming():
            profile, gates = settings.setting("profile").value or "", settings.values_of("featureGates")
            variant = Variant(profile, feature_set.value or "Default", gates)
        return cls(settings.values_of("apps"), waivers, deny, minor, images, variant)

    def wire(self, documents: list[Document], namespace: str, **options: Any) -> Wiring:
        """Every variant of a release is edited, but only those that are installed together are judged."""
        documents = documents if options.get("to_edit") else self.variant.select(documents)
        return Wiring(documents, namespace, apps=self.apps, minor=self.minor, images=self.images, **options)


class Recipe(Struct, kw_only=True):
    """What the steps are to do. One that is given nothing to do does nothing."""

    bundle: Callable[[], Bundle]
    pins: Pins
    mirrors: Mirrors
    criteria: Criteria
    lock: Lock = field(default_factory=Lock)
    protect: Sequence[Entry] = ()
    patches: Sequence[Patch] = ()
    patches_must_match: bool = True
    namespace: str = ""
    moves: bool = False
    """Objects are moved to `namespace`. Otherwise it only says where those that have none will go."""
    cluster_scoped: Collection[str] = ()
    namespaces: Sequence[Document] = ()
    """Namespace objects to add, unless the documents have them."""
    placed: Collection[Document] = ()
    """These were told the namespace when they were made."""
    templated: Collection[Document] = ()
    """These say for themselves which of the bundle's images they want."""
    reports_unused_waivers: bool = True
    unchecked: Collection[str] = ()
    """Checks that need not run, unless they are denied."""


class Outcome(NamedTuple):
    documents: list[Document]
    findings: list[Finding]
    changes: list[str]
    notes: list[str]
    namespace: str
    proxies: int


def run(documents: list[Document], recipe: Recipe) -> Outcome:
    """The documents are edited in place."""
    criteria, notes = recipe.criteria, []
    patcher = Patcher(recipe.patches, documents)
    documents = patcher.apply(documents)
    if recipe.patches_must_match:  # Early, since `protect` may refuse what the patch was meant to mend.
        patcher.refuse_unmatched(
            except_kinds=[*(ADDED_KINDS if recipe.protect else ()), *(each.kind for each in recipe.namespaces)]
        )

    if recipe.namespace and recipe.moves:
        from render.transform import namespace

        notes += namespace.move(documents, recipe.namespace, recipe.placed, recipe.cluster_scoped)
    if recipe.namespaces:
        present = {each.identity for each in documents if each.kind == "Namespace"}
        documents = patcher.apply([each for each in recipe.namespaces if each.identity not in present]) + documents
    recipe.pins.apply(documents, recipe.templated, criteria.images.fields)

    is_exempt = checks.exemptions(criteria.waivers, documents)
    request = Request(list(recipe.protect), recipe.bundle, is_exempt, [each.text for each in criteria.waivers])
    protected = protect(partial(criteria.wire, documents, to_edit=True), request, recipe.namespace)
    documents = documents + patcher.apply(protected.added)
    if recipe.patches_must_match:
        patcher.refuse_unmatched()

    notes += recipe.lock.apply(documents, criteria.images.fields)
    recipe.mirrors.apply(documents, recipe.bundle, criteria.images.fields)
    if recipe.lock.is_gathering:  # Only the images are wanted.
        return Outcome(documents, [], protected.changes, notes, protected.namespace, len(protected.plans))
    own_work = set() if recipe.patches else set(protected.added)
    wiring = criteria.wire(documents, protected.namespace, unmirrored=recipe.mirrors.originals, own_work=own_work)
    findings = checks.run(
        wiring, criteria.waivers, criteria.deny, report_unused=recipe.reports_unused_waivers, skip=recipe.unchecked
    )
    findings = _on_the_users_word(findings, protected, criteria)
    return Outcome(
        documents, findings, protected.changes, notes + protected.notes, protected.namespace, len(protected.plans)
    )


def protect_entries(settings: Composed) -> list[Entry]:
    entries = []
    for item in settings.entries("protect"):
        with item.blaming():
            entry = as_entry(item.value)
        if settings.setting("networkPolicy").value and entry.network_policy is None:
            entry = replace(entry, network_policy=True)
        entries.append(Entry(entry, item.position))
    return entries


def _on_the_users_word(findings: list[Finding], protected: Protected, criteria: Criteria) -> list[Finding]:
    """`keepBind` says that an open port is wanted, and `networkPolicy` that one which a policy closes is closed."""
    ways: dict[tuple[str, str, str], set[str]] = {}
    for plan in protected.plans:
        document = plan.port.pod.document
        ways.setdefault((document.kind, document.namespace, document.name), set()).add(plan.closing.way)
    is_denied = any(each.check == "proxy-bypass" for each in criteria.deny)
    judged = []
    for finding in findings:
        chosen = (
            ways.get((finding.kind, finding.namespace, finding.name), set())
            if finding.check == "proxy-bypass"
            else set()
        )
        if "kept" in chosen:
            judged.append(finding if is_denied else replace(finding, severity="warning"))
        elif "policy" not in chosen or (finding.severity == "error" and not is_denied):
            judged.append(finding)
    return judged
