"""Lining two objects up, so that deepdiff sees only what differs, and sees lists as people do."""

import json
from collections import Counter
from typing import Any

from render.fields import canonical, dig, same
from render.sequences import paired
from render.yamlio.scalars import as_text

_KEYS = {"volumeMounts": "mountPath", "volumeDevices": "devicePath"}
_UNORDERED = frozenset({"ports", "volumes", "volumeMounts", "volumeDevices", "imagePullSecrets", "env"})
ORDER = "(order)"


def align(old: Any, new: Any, field: str = "") -> tuple[Any, Any]:
    """Both values without what they share. A list becomes a map with keys such as `[manager]` or `[2]`."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = _by_name(old, new, field) or _by_position(old, new)
    elif not isinstance(old, dict) or not isinstance(new, dict):
        return old, new
    else:
        old, new = ({step_of(key): value for key, value in each.items()} for each in (old, new))
    left, right = dict(old), dict(new)
    for key in old.keys() & new.keys():
        if not same(old[key], new[key]) and key != ORDER:
            left[key], right[key] = align(old[key], new[key], key.lstrip("."))
        if same(left[key], right[key]):
            del left[key], right[key]
    return left, right


def step_of(key: str) -> str:
    return f".{key}" if key.replace("-", "").replace("_", "").isalnum() else f"[{json.dumps(key, ensure_ascii=False)}]"


def _name(item: Any, field: str) -> str | None:
    name = dig(item, _KEYS.get(field, "name"))
    if name is None and field == "ports" and (number := dig(item, "containerPort") or dig(item, "port")):
        name = f"{number}/{dig(item, 'protocol') or 'TCP'}"
    return None if name is None else f"[{as_text(name)}]"


def _by_name(old: list[Any], new: list[Any], field: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
    left, right = ({_name(item, field) or "": item for item in items} for items in (old, new))
    if "" in left or "" in right or len(left) < len(old) or len(right) < len(new):
        return None
    # The order of `env` matters only where one variable refers to another.
    if field not in _UNORDERED or (field == "env" and "$(" in str([old, new])):
        orders = [", ".join(key[1:-1] for key in side if key in left and key in right) for side in (left, right)]
        left[ORDER], right[ORDER] = orders
    return left, right


def _by_position(old: list[Any], new: list[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Items pair up around the longest runs that are equal, so that one insertion is one difference."""
    old_texts, new_texts = ([canonical(item) for item in items] for items in (old, new))
    left: dict[str, Any] = {}
    right: dict[str, Any] = {}
    used: Counter[int | None] = Counter()
    for before, after in paired(old_texts, new_texts):
        if before is not None and after is not None and old_texts[before] == new_texts[after]:
            continue
        index = before if after is None else after
        key = f"[{index}]" + "\0" * used[index]  # A removed and an added item may have had one index.
        used[index] += 1
        if before is not None:
            left[key] = old[before]
        if after is not None:
            right[key] = new[after]
    return left, right
