"""A file of values: plain, encrypted with SOPS, or a template."""

from pathlib import Path
from typing import Any, NamedTuple

from render import settings
from render.errors import Position, RenderError
from render.fields import Map, describe, everything, unequal
from render.project.helm_values import is_long_number
from render.project.values import Layer
from render.system import sops
from render.system.files import read_text
from render.templating.variables import for_values
from render.yamlio.scalars import as_text
from render.yamlio.source import Source
from render.yamlio.split import load_all


class Scope(NamedTuple):
    """What a template of values sees, and the folder from which it may include."""

    values: Map
    target: str
    namespace: str
    folder: Path


def is_template(path: Path) -> bool:
    return path.suffix == ".j2"


def read(path: Path, as_helm_does: bool = False) -> list[Layer]:
    """helm takes several documents and repeated keys, and reads a key such as `on` as a boolean."""
    text = read_text(path)
    found = list(load_all(text, str(path), settings=not as_helm_does))
    if sops.is_encrypted(text) and _has_ciphertext(found):
        return _decrypted(text, path, found, as_helm_does)
    return _layers(found, path, as_helm_does)


def compute(path: Path, scope: Scope) -> list[Layer]:
    from render.templating.engine import Engine

    engine = Engine(path.parent, scope.folder)
    output = engine.output(path, for_values(scope.values, scope.target, scope.namespace))
    found = list(load_all(output.text, str(path), settings=True, slots=output))
    if _has_ciphertext(found):
        raise RenderError(
            "a template cannot be encrypted with SOPS", "keep its secrets in a file of their own", Position(str(path))
        )
    [layer] = _layers(found, path, as_helm_does=False)
    return [layer._replace(reads=frozenset(engine.reads(path)))]


def _layers(found: list[tuple[Any, Source]], path: Path, as_helm_does: bool) -> list[Layer]:
    if not as_helm_does:
        data, source = settings.only_map(found, str(path))
        settings.refuse_duplicates(source)
        return [Layer(data, source)]
    for data, source in found:
        if not isinstance(data, dict):
            raise RenderError(f"holds {describe(data)}", "write a map of keys and values", source.position())
    return [Layer(data, source) for data, source in found]


def _has_ciphertext(found: list[tuple[Any, Source]]) -> bool:
    """Not in an object among the values, such as a SopsSecret, which has its own `sops` and is for the cluster."""

    def has_some(node: Any) -> bool:
        if isinstance(node, dict):
            return any(has_some(each) for each in node.values() if not (isinstance(each, dict) and "sops" in each))
        if isinstance(node, list):
            return any(has_some(each) for each in node if not (isinstance(each, dict) and "sops" in each))
        return isinstance(node, str) and node.startswith("ENC[AES256_GCM,")

    return any(has_some(data) for data, _ in found)


def _decrypted(text: str, path: Path, found: list[tuple[Any, Source]], as_helm_does: bool) -> list[Layer]:
    """Lines are those of the encrypted file, and only what was encrypted there is a secret."""
    try:
        plain = list(load_all(sops.decrypt(text), str(path), settings=not as_helm_does))
    except RenderError as error:
        raise error.located(Position(str(path))) from None
    layers = []
    for layer, (encrypted, source) in zip(_layers(plain, path, as_helm_does), found, strict=False):
        secrets = {where: as_text(value) for where, value, _ in unequal(layer.data, encrypted)}
        for holder, key in everything(layer.data):
            if is_long_number(holder[key]) and as_text(holder[key]) in secrets.values():
                holder[key] = as_text(holder[key])  # As a number, it would reach helm on its command line.
        layers.append(Layer(layer.data, source, decrypted=tuple(secrets.items())))
    return layers
