"""The ways in which people get a manifest wrong. They know nothing of the rules that they may break."""

import copy
import random

from render.kube.schema.shapes import resolve, table


def a_value_for(shape, depth=0):
    """Something of the right type, as one might guess it."""
    shape = resolve(shape)
    if isinstance(shape, list):
        return [a_value_for(shape[0], depth)]
    if isinstance(shape, dict):
        wanted = [key for key in ("name", "port", "key", "path", "command") if key in shape and depth < 2]
        return {key: a_value_for(shape[key], depth + 1) for key in wanted}
    return {"boolean": True, "quantity": "1", "base64": "YQ==", "string": "other"}.get(shape, 2)


def other_values(value):
    if isinstance(value, bool):
        return [not value, str(value).lower()]
    if isinstance(value, int):
        return [0, -1, value + 1, value * 10, 70000, 3000000000, str(value), f"{value}s"]
    if isinstance(value, str):
        spelt = [value.lower(), value.upper(), value.capitalize(), value[:-1], value[1:], value + "s", value * 9]
        slips = [f"{value} ", f"{value}_x", f"/{value}", f"../{value}", f"{value}.", value.rpartition(" ")[0]]
        return [*spelt, *slips, "", "*", "200%", "-1", "10Gi", 1, None]
    return [type(value)(), None, [value] if isinstance(value, dict) else value[0] if value else "x"]


def fields(node, shape, path=()):
    """Each field's path, with its value and the shape of what holds it."""
    shape = resolve(shape)
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield (*path, key), node[key], shape
        inner = shape.get(key, shape.get("*")) if isinstance(shape, dict) else shape[0] if type(shape) is list else None
        yield from fields(node[key], inner, (*path, key))


def spoil(found, rng):
    """A copy of the object with one mistake, and what that was."""
    spoilt = copy.deepcopy(found)
    everything = list(fields(spoilt, table().kinds.get(f"{found['apiVersion']}/{found['kind']}")))
    path, value, shape = rng.choice([each for each in everything if each[0][0] not in ("apiVersion", "kind")])
    holder, key = spoilt, path[-1]
    for step in path[:-1]:
        holder = holder[step]
    absent = sorted(shape.keys() - holder.keys() - {"*", "status", "managedFields"}) if isinstance(shape, dict) else []
    how = rng.choices(["change", "drop", "borrow", "add", "misspell"], [10, 4, 2, 3, 1])[0]
    if how == "drop":
        del holder[key]
    elif how == "borrow":  # What was pasted from elsewhere in the object.
        holder[key] = copy.deepcopy(rng.choice([other for _, other, _ in everything if type(other) is type(value)]))
    elif how != "change" and isinstance(holder, list):
        how = "repeat"
        holder.append(copy.deepcopy(value))
    elif how == "add" and absent:
        path = (*path[:-1], rng.choice(absent))
        holder[path[-1]] = a_value_for(shape[path[-1]])
    elif how == "misspell":
        holder[rng.choice([key[:-1], key.capitalize(), key + "s", key + " x"])] = holder.pop(key)
    else:
        holder[key] = rng.choice(other_values(value))
        how = f"change to {holder[key]!r:.40}"
    return spoilt, f"{found['kind']} {'.'.join(map(str, path))}: {how}"


def mistakes(objects, count, seed):
    """Larger objects get more, as they do in life."""
    rng = random.Random(seed)
    weights = [len(list(fields(each, None))) ** 0.8 for each in objects]
    return [spoil(each, rng) for each in rng.choices(objects, weights, k=count)]
