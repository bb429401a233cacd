"""The four names that every template sees."""

from collections.abc import Iterator
from typing import Any

from render.errors import RenderError
from render.fields import Map, clone
from render.image.bundle import Bundle


def standard(values: Map, bundle: Bundle, target_name: str, namespace: str) -> Map:
    images = _Images(bundle)
    described = {"name": bundle.name, "version": bundle.version, "images": images}
    return {**for_values(values, target_name, namespace), "images": images, "bundle": described}


def for_values(values: Map, target_name: str, namespace: str) -> Map:
    """A template of values sees only these two, since values choose the bundle's release."""
    target = _TargetName(target_name)
    target.name, target.namespace = target_name, namespace
    return {"values": clone(values), "target": target}


class _TargetName(str):
    """`{{ target }}` and `{{ target.name }}` both work."""

    name = namespace = ""


class _Images(dict[str, str]):
    """The bundle's images. One that is only a placeholder fails when it is used, and not before."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle.images)
        self._bundle = bundle

    def __reduce__(self) -> tuple[type, tuple[Bundle]]:
        return _Images, (self._bundle,)

    def _key(self, name: object) -> str:
        return str(name) if name in self._bundle.images else str(name).replace("_", "-")

    def __contains__(self, name: object) -> bool:
        return self._key(name) in self._bundle.images

    def __getitem__(self, name: str) -> str:
        return self._bundle.image(self._key(name))

    def get(self, name: str, default: Any = None) -> Any:
        return self._bundle.image(self._key(name)) if name in self else default

    def items(self) -> Iterator[tuple[str, str]]:  # type: ignore[override]
        return ((name, self[name]) for name in self)

    def values(self) -> Iterator[str]:  # type: ignore[override]
        return (self[name] for name in self)

    def explain_missing(self, name: str) -> RenderError:
        return self._bundle.missing(name)
