"""Make render/kube/schema/kubernetes.json from a real API server's OpenAPI.

kubectl get --raw /openapi/v2 | python scripts/schema_table.py
"""

from __future__ import annotations

import hashlib
import json
import sys

from render.fields import Map
from render.kube.schema.shapes import TABLE, from_openapi, shape_name

_NOT_IN_RELEASES = ("authentication.", "authorization.", "events.", "flowcontrol.", "resource.", "core.v1.Event")
_ZERO_IF_ABSENT = ("integer", "boolean")


def make_table(openapi: Map) -> str:
    definitions = {name: schema for name, schema in openapi["definitions"].items() if name.startswith("io.k8s.")}
    kinds, namespaced = {}, set()
    for path, operations in openapi["paths"].items():
        if "post" in operations and "{name}" not in path:
            kind = operations["post"]["x-kubernetes-group-version-kind"]
            definition = operations["post"]["responses"]["200"]["schema"]["$ref"].rpartition("/")[2]
            if definition in definitions:
                api_version = f"{kind['group']}/{kind['version']}".lstrip("/")
                kinds[f"{api_version}/{kind['kind']}"] = shape_name(definition)
                namespaced.add((f"{kind['group']}/{kind['kind']}", "{namespace}" in path))
    shapes = {shape_name(name): from_openapi(schema) for name, schema in definitions.items() if "." in shape_name(name)}
    reached: set[str] = set()
    pending = list(kinds.values())
    while pending:
        shape = pending.pop()
        if not isinstance(shape, str):
            pending += shape.values() if isinstance(shape, dict) else shape[:1]
        elif shape in shapes and shape not in reached:
            reached.add(shape)
            pending.append(shapes[shape])
    header = {
        "version": ".".join(openapi["info"]["version"].lstrip("v").split(".")[:2]),
        "digest": hashlib.sha256(json.dumps(definitions, sort_keys=True).encode()).hexdigest(),
        "cluster_kinds": sorted(kind for kind, has_namespace in namespaced if not has_namespace),
    }
    judged = {shape_name(name): schema for name, schema in definitions.items() if _is_judged(shape_name(name), reached)}
    sections: dict[str, Map] = {
        "kinds": kinds,
        "shapes": {name: shapes[name] for name in reached},
        "required": {name: fields for name, schema in judged.items() if (fields := _required(schema))},
        "enums": {name: paths for name, schema in judged.items() if (paths := _enums(schema))},
    }
    lines = [f"{json.dumps(key)}:{json.dumps(value)}" for key, value in header.items()]
    for title, section in sections.items():  # One entry a line, so that an update reads as a diff.
        entries = (f"{json.dumps(key)}:{json.dumps(section[key], separators=(',', ':'))}" for key in sorted(section))
        lines.append(f'"{title}":{{\n' + ",\n".join(entries) + "\n}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _is_judged(shape: str, reached: set[str]) -> bool:
    return shape in reached and not shape.startswith(_NOT_IN_RELEASES) and not shape.endswith("Status")


def _required(schema: Map) -> list[str]:
    return [
        name for name in schema.get("required", ()) if schema["properties"][name].get("type") not in _ZERO_IF_ABSENT
    ]


def _enums(schema: Map) -> dict[str, list[str]]:
    found = {}
    for name, field in schema.get("properties", {}).items():
        if "enum" in field:
            found[name] = field["enum"]
        elif "enum" in field.get("items", ()):
            found[f"{name}.*"] = field["items"]["enum"]
    return found


if __name__ == "__main__":
    TABLE.write_text(make_table(json.load(sys.stdin)))
