"""Holding a communication matrix to one that is documented, in the formats of openshift-kni/commatrix."""

import csv
import io
import re
from typing import Any

from msgspec import Struct

from render.errors import Position, RenderError
from render.fields import Map, maps
from render.system.files import PathLike, read_text
from render.wiring.matrix import Row
from render.yamlio.scalars import as_text
from render.yamlio.split import load_all

_NODE_PORTS = range(30000, 32768)
"""commatrix takes these as documented."""


class Drift(Struct, frozen=True):
    added: list[Row]
    """Ports that the documented matrix lacks."""
    gone: list[Row]


def compare(rows: list[Row], path: PathLike, namespaces: set[str]) -> Drift:
    """As in commatrix, a row is known by its node group, port and protocol. Only one of `namespaces` can be gone."""
    documented, ranges = _read(path)

    def identity(row: Row) -> tuple[str, int, str]:
        return row.node_group, row.port, row.protocol

    def is_in_a_range(row: Row) -> bool:
        return row.port in _NODE_PORTS or any(
            row.protocol == protocol and row.port in ports for protocol, ports in ranges
        )

    known, ours = set(map(identity, documented)), set(map(identity, rows))
    added = [each for each in rows if identity(each) not in known and not is_in_a_range(each)]
    return Drift(added, [each for each in documented if identity(each) not in ours and each.namespace in namespaces])


def _read(path: PathLike) -> tuple[list[Row], list[tuple[str, range]]]:
    rows, ranges = [], []
    for line, written in _entries(read_text(path), str(path)):
        cells = {
            re.sub(r"\W", "", str(key)).lower(): as_text(value).strip()
            for key, value in written.items()
            if value is not None
        }
        port = f"{cells['minport']}-{cells.get('maxport')}" if "minport" in cells else cells.get("port", "")
        protocol, group = cells.get("protocol", "").upper(), cells.get("nodegroup") or cells.get("noderole", "")
        if span := re.fullmatch(r"([0-9]{1,5}) *- *([0-9]{1,5})", port):
            ranges.append((protocol, range(int(span[1]), int(span[2]) + 1)))
        elif port and not re.fullmatch("[0-9]{1,5}", port):
            raise RenderError(f"`{port}` is not a port number", "write it like 9100", Position(str(path), line))
        elif port and protocol and group:
            names = (cells.get(key, "") for key in ("namespace", "service", "pod", "container"))
            namespace, service, pod, container = names
            is_optional = cells.get("optional", "").lower() == "true"
            rows.append(Row("Ingress", protocol, int(port), namespace, service, pod, container, group, is_optional))
        elif port:
            raise RenderError("a row lacks a protocol or a node group", "complete it", Position(str(path), line))
    return rows, ranges


def _entries(text: str, file: str) -> list[tuple[int, Map]]:
    heading = text.lstrip().partition("\n")[0]
    if re.search(r'(?i)(^|[,;\t])\s*"?port"?\s*([,;\t]|$)', heading):
        delimiter = max(",;\t", key=heading.count)
        reader = csv.DictReader(io.StringIO(text.lstrip()), delimiter=delimiter)
        try:
            return [(reader.line_num, dict(row)) for row in reader]
        except csv.Error as error:
            raise RenderError(f"is not valid CSV: {error}", "correct it", Position(file, reader.line_num)) from None
    data: Any = next((data for data, _ in load_all(text, file)), None)
    lists = {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else {}
    if not isinstance(data, list) and "ports" not in lists:
        raise RenderError("is not a communication matrix", "give commatrix's CSV, JSON or YAML", Position(file))
    return [(0, each) for each in maps(data) + maps(lists, "ports") + maps(lists, "dynamicranges")]
