"""Make render/kube/schema/kubernetes.json from a real API server's OpenAPI.

kubectl get --raw /openapi/v2 | python scripts/schema_table.py
"""

from __future__ import annotations

import hashlib
import json
import sys

from render.fields import Map
from render.kube.schema import TABLE, from_openapi, shape_name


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
    sections = {"kinds": kinds, "shapes": {name: shapes[name] for name in reached}}
    lines = [f"{json.dumps(key)}:{json.dumps(value)}" for key, value in header.items()]
    for title, section in sections.items():  # One entry a line, so that an update reads as a diff.
        entries = (f"{json.dumps(key)}:{json.dumps(section[key], separators=(',', ':'))}" for key in sorted(section))
        lines.append(f'"{title}":{{\n' + ",\n".join(entries) + "\n}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TABLE.write_text(make_table(json.load(sys.stdin)))
