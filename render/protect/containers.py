"""Setting a container's flags, variables and mounts, in such a way that a second time changes nothing."""

from __future__ import annotations

from itertools import count

from render.errors import RenderError
from render.fields import Map, ensure_list, maps
from render.kube import options


def set_option(container: Map, name: str, value: str | None) -> bool:
    """Set a flag, or a variable if `name` has no dash. Returns whether that changed anything."""
    is_flag, key = name.startswith("-"), options.normalise(name)
    found = [
        each
        for each in options.read(container, lambda name: {})
        if each.is_flag == is_flag and (each.key == key if is_flag else each.name == name)
    ]
    # A placeholder whose default is right could still be set to something else.
    wanted = "true" if value is None else value
    stale = [each for each in found if each.value != wanted or options.is_indirect(container, each)]
    for each in reversed(stale):
        options.rewrite(container, each, wanted)
    if found:
        return bool(stale)
    if not is_flag:
        ensure_list(container, "env").append({"name": name, "value": wanted})
        return True
    line = options.words(container)
    if (script := options.script_index(line)) is not None and "$@" not in line[script][1]:
        raise RenderError(
            f"the container runs a shell script, which {name} cannot be added to",
            "put the flag in the script, where it is then recognised and rewritten",
        )
    ensure_list(container, "args").append(name if value is None else f"{name}={value}")
    return True


def mount(pod_spec: Map, container: Map, name: str, folder: str, source: Map) -> bool:
    """Mount a volume read-only, in place of whatever was at that folder. Returns whether that changed anything."""
    volumes = maps(pod_spec, "volumes")
    volume = next((each for each in volumes if each == {"name": each.get("name"), **source}), None)
    if volume is None:
        taken = [each.get("name") for each in volumes]
        free = next(each for number in count(1) if (each := name if number == 1 else f"{name}-{number}") not in taken)
        ensure_list(pod_spec, "volumes").append(volume := {"name": free, **source})
    current = next((each for each in maps(container, "volumeMounts") if each.get("mountPath") == folder), None)
    if current is None:
        ensure_list(container, "volumeMounts").append(
            {"name": volume.get("name"), "mountPath": folder, "readOnly": True}
        )
    elif current.get("name") != volume.get("name"):
        current["name"] = volume.get("name")
    else:
        return False
    return True
