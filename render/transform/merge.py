"""Strategic merge as kustomize does it, and JSON merge (RFC 7386)."""

from typing import Any

from render.errors import RenderError
from render.fields import Map, clone, dig, same, sequence
from render.kube.kinds import CONTAINER_LISTS
from render.kube.schema.shapes import Shape, resolve

DIRECTIVE = "$patch"
_UNSUPPORTED = ("$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")
_POD_SPEC = "core.v1.PodSpec"
_KEY_DEFAULTS = {"protocol": "TCP"}


def json_merge(base: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return clone(patch)
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = json_merge(result.get(key), value)
    return result


def strategic_merge(base: Any, patch: Any, shape: Shape) -> Any:
    """Like `json_merge`, but lists that the schema gives keys are merged item by item."""
    shape = resolve(shape)
    if isinstance(patch, list) and isinstance(shape, list) and len(shape) > 1:
        return _merge_list(base if isinstance(base, list) else [], patch, shape[0], shape[1:])
    if isinstance(patch, list):
        return _replace_list(patch)
    if not isinstance(patch, dict):
        return patch
    if patch.get(DIRECTIVE, "merge") not in ("merge", "replace", "delete"):
        raise RenderError(f"unknown `{DIRECTIVE}` directive", "use merge, replace or delete")
    result = dict(base) if isinstance(base, dict) and patch.get(DIRECTIVE) != "replace" else {}
    fields = _fields(shape, result, patch)
    for key, value in patch.items():
        if key.startswith(_UNSUPPORTED):
            raise RenderError(f"`{key}` is not supported", f"use `{DIRECTIVE}: replace`, or a JSON patch")
        if value is None or is_deletion(value) or value == [{DIRECTIVE: "delete"}]:
            result.pop(key, None)
        elif key != DIRECTIVE:
            result[key] = strategic_merge(result.get(key), value, fields.get(key, fields.get("*")))
    return result


def _fields(shape: Shape, base: Map, patch: Map) -> Map:
    """The shapes of a map's fields. A pod spec inside a custom resource merges as it does in a Pod."""
    fields = shape if isinstance(shape, dict) else {}
    containers = [item for each in (base, patch) for key in CONTAINER_LISTS for item in sequence(each, key)]
    is_declared = not containers and any(dig(fields, key, 0, "name") for key in CONTAINER_LISTS)
    if is_declared or any(dig(item, "name") for item in containers):
        keyed = {key: each for key, each in fields.items() if key in CONTAINER_LISTS and len(each) > 1}
        has_other_keys = any(isinstance(each, list) and each[1:] != ["name"] for each in keyed.values())
        return fields if has_other_keys else {**fields, **resolve(_POD_SPEC)}
    return fields


def _replace_list(patch: list[Any]) -> list[Any]:
    if any(is_deletion(item) for item in patch):
        cause = f"`{DIRECTIVE}: delete` is in a list that has no merge key, so it cannot match an item"
        raise RenderError(cause, "add the kind's CRD to the sources, give the whole list, or use a JSON patch")
    return [clone(item) for item in patch if item != {DIRECTIVE: "replace"}]


def is_deletion(patch: Any) -> bool:
    return bool(dig(patch, DIRECTIVE) == "delete")


def _merge_list(base: list[Any], patch: list[Any], shape: Shape, keys: list[str]) -> list[Any]:
    """The patch's items come first, in its order; then the rest."""
    if {DIRECTIVE: "replace"} in patch:
        base = []
    patch = [item for item in patch if not (isinstance(item, dict) and item.keys() == {DIRECTIVE})]
    if keys == [""]:
        return [*patch, *(item for item in base if item not in patch)]

    def identity(item: Map, keys: list[str]) -> list[Any]:
        return [_KEY_DEFAULTS.get(key) if dig(item, key) in (None, "") else item[key] for key in keys]

    def find(item: Map) -> int | None:
        """A key that is left out has a default in the CRD, so the others decide."""
        given = [key for key in keys if key in item or key in _KEY_DEFAULTS]
        for compared in (keys, given):
            found = [index for index, old in enumerate(rest) if same(identity(old, compared), identity(item, compared))]
            if len(found) > 1 and compared is given:
                raise RenderError("an item in the patch matches several", f"give all its keys: {', '.join(keys)}")
            if found:
                return found[0]
        return None

    # kustomize leaves a matched item where it is when the list uses a second key, such as `protocol`.
    in_place = any(dig(item, key) for key in keys[1:] for item in (*base, *patch))
    first, rest = [], list(base)
    for item in patch:
        if dig(item, keys[0]) is None:
            raise RenderError(
                f"an item of a list in the patch has no `{keys[0]}`", "add it, so that the item can be matched"
            )
        index = find(item)
        if index is not None and in_place and not is_deletion(item):
            rest[index] = strategic_merge(rest[index], item, shape)
            continue
        old = None if index is None else rest.pop(index)
        if not is_deletion(item):
            first.append(strategic_merge(old, item, shape))
    return first + rest
