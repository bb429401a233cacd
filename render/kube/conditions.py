"""What an object's controller reports of it, in `status.conditions`."""

from render.fields import Map, maps


def has_condition(data: Map, name: str, status: str) -> bool:
    return any((each.get("type"), each.get("status")) == (name, status) for each in maps(data, "status", "conditions"))
