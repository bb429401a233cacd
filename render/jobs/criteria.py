"""How objects are to be read and judged: the settings that every job turns into a wiring model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from render.checks.catalogue import require_known
from render.image.mirrors import ImageSettings
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern
from render.kube.payload import Variant
from render.kube.schema.served import Minor, minor_of
from render.manifests import inputs
from render.options.existing import read_existing
from render.options.sections import Composed, Item, Section
from render.protect import earlier
from render.protect.plan import Entry
from render.protect.settings import as_entry
from render.wiring import Wiring
from render.wiring.apps import App
from render.wiring.waivers import Waiver, WaiverSettings


class Criteria(Struct, frozen=True):
    namespace: str
    apps: Sequence[App]
    waivers: Sequence[Waiver]
    deny: frozenset[str]
    minor: Minor | None
    images: ImageSettings
    variant: Variant
    existing: Sequence[Document]

    @classmethod
    def of(cls, settings: Composed, is_shared: Callable[[Section], bool] = lambda section: True) -> Criteria:
        waivers = waivers_of(settings, is_shared)
        deny = frozenset(settings.parsed("deny", lambda check: require_known(check, "deny")))
        with (version := settings.setting("kubeVersion")).blaming():
            minor = minor_of(version.value) if version.value else None
        with (feature_set := settings.setting("featureSet")).blaming():
            profile, gates = settings.setting("profile").value or "", settings.values_of("featureGates")
            variant = Variant(profile, feature_set.value or "Default", gates)
        fields = settings.parsed("imageFields", FieldPattern.parse)
        images = ImageSettings(fields, list(settings.merged("mirrors").values()))
        namespace = settings.setting("namespace").value or ""
        existing = read_existing(settings)
        return cls(namespace, settings.values_of("apps"), waivers, deny, minor, images, variant, existing)

    def wire(self, documents: list[Document], namespace: str, **options: Any) -> Wiring:
        """Every variant of a release is edited, but only those that are installed together are judged."""
        documents = documents if options.get("to_edit") else self.variant.select(documents)
        settings: dict[str, Any] = {"apps": self.apps, "minor": self.minor, "images": self.images} | options
        existing = earlier.others(self.existing, documents) if options.get("to_edit") else self.existing
        return Wiring(documents, namespace, waivers=self.waivers, existing=existing, **settings)

    def wire_input(self, manifests: inputs.Manifests, documents: list[Document], **options: Any) -> Wiring:
        """A `Result` among the manifests brings what its build knew: the user's apps, and what its images were."""
        models = [result.wiring for result in inputs.results(manifests)]
        apps = [*self.apps, *(app for model in models for app in model.knowledge.apps.own)]
        unmirrored = {new: old for model in models for new, old in model.knowledge.unmirrored.items()}
        return self.wire(documents, self.namespace, apps=apps, unmirrored=unmirrored, **options)


def waivers_of(settings: Composed, is_shared: Callable[[Section], bool]) -> list[Waiver]:
    """A waiver is not reported as unused if other targets or clusters share its section of the settings."""
    return [_waiver(each, is_shared(each.section)) for each in settings.entries("waive")]


def _waiver(item: Item, is_shared: bool) -> Waiver:
    given = WaiverSettings(item.value) if isinstance(item.value, str) else item.value
    with item.blaming():
        require_known(given.check.partition(":")[0].strip(), "waive")
    return Waiver(given.check, item.position, is_shared, given.reason, given.until)


def protect_entries(settings: Composed) -> list[Entry]:
    entries = []
    for item, entry in zip(settings.entries("protect"), settings.parsed("protect", as_entry), strict=True):
        if settings.setting("networkPolicy").value and entry.network_policy is None:
            entry = replace(entry, network_policy=True)
        entries.append(Entry(entry, item.position))
    return entries
