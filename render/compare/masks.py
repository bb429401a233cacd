"""Fields that the user keeps out of comparisons and golden files."""

from collections.abc import Sequence

from render.fields import Map, clone
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern
from render.secrets.forms import MASKED

Masks = Sequence[FieldPattern]


def masked(document: Document, masks: Masks) -> Document:
    """A copy with the fields masked, or the document itself if it has none of them."""
    if not any(field for mask in masks for field in mask.fields_of(document)):
        return document
    copy = document.derive(clone(document.data))  # Without its comments, which may quote a value.
    identity: Map = {key: copy.metadata[key] for key in ("name", "namespace") if key in copy.metadata}
    for holder, key in [field for mask in masks for field in mask.fields_of(copy)]:
        if holder is not copy.data or key not in ("apiVersion", "kind", "metadata"):
            holder[key] = MASKED
    copy.metadata.update(identity)
    return copy
