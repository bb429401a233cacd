"""Which objects of an OpenShift release are installed together, as the cluster-version operator decides it."""

from collections.abc import Sequence

from msgspec import Struct

from render.errors import RenderError, suggest
from render.fields import string
from render.kube.document import Document

INCLUDE = "include.release.openshift.io/"
_FEATURE_SET, _FEATURE_GATE = "release.openshift.io/feature-set", "release.openshift.io/feature-gate"
_DELETE = "release.openshift.io/delete"
FEATURE_SETS = ("Default", "TechPreviewNoUpgrade", "DevPreviewNoUpgrade", "CustomNoUpgrade", "OKD")
HIGH_AVAILABILITY = "self-managed-high-availability"


class Variant(Struct, frozen=True):
    profile: str = ""
    feature_set: str = "Default"
    feature_gates: Sequence[str] = ()
    """Those that are on. Which ones a feature set turns on is not in an operator's manifests."""

    def __post_init__(self) -> None:
        if self.feature_set not in FEATURE_SETS:
            raise RenderError(f"there is no feature set `{self.feature_set}`", suggest(self.feature_set, FEATURE_SETS))

    def select(self, documents: list[Document]) -> list[Document]:
        """An object with no profile stays, as an operand does, unless it is a variant of one that has some."""
        marked = [each for each in documents if "annotations" in each.metadata and _is_marked(each)]
        if not marked:
            return documents
        named = {profile for each in marked for profile in _profiles(each)}
        if self.profile and named and self.profile not in named:
            raise RenderError(f"no object is for the profile `{self.profile}`", suggest(self.profile, named))
        profile = self.profile or (HIGH_AVAILABILITY if HIGH_AVAILABILITY in named else min(named, default=""))
        left_out = {each for each in marked if not self._includes(each, profile)}
        with_profiles = {each.identity for each in marked if _profiles(each) and each not in left_out}
        return [
            each
            for each in documents
            if each not in left_out and (_profiles(each) or each.identity not in with_profiles)
        ]

    def _includes(self, document: Document, profile: str) -> bool:
        notes = document.annotations
        sets = string(notes, _FEATURE_SET)
        gates = filter(None, map(str.strip, string(notes, _FEATURE_GATE).split(",")))
        has_profile = profile in _profiles(document) or not any(key.startswith(INCLUDE) for key in notes)
        has_gates = all((gate.removeprefix("-") in self.feature_gates) != gate.startswith("-") for gate in gates)
        return has_profile and has_gates and (not sets or self.feature_set in sets.split(",")) and _DELETE not in notes


def _is_marked(document: Document) -> bool:
    return any(key.startswith(INCLUDE) or key in (_FEATURE_SET, _FEATURE_GATE, _DELETE) for key in document.annotations)


def _profiles(document: Document) -> list[str]:
    return [
        key.removeprefix(INCLUDE)
        for key, value in document.annotations.items()
        if key.startswith(INCLUDE) and value == "true"
    ]
