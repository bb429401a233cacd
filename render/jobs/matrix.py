"""The communication matrix of some manifests."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from render.compare import documented
from render.errors import Position, RenderError
from render.jobs.criteria import Criteria
from render.manifests import inputs
from render.manifests.salvage import Note, unread_listeners
from render.options.sections import Composed
from render.system.files import PathLike
from render.wiring import Wiring
from render.wiring.matrix import Placements, Row
from render.wiring.matrix import matrix as rows_of


def wire(manifests: inputs.Manifests, config: Composed, note: Note, is_a_gate: bool = False) -> Wiring:
    """A gate does not pass over a file that may hold a listener."""
    given = list(inputs.each(manifests))
    documents = inputs.read(given, note)
    if is_a_gate:
        _refuse_unread_listeners(given, used={each.source.file for each in documents})
    return Criteria.of(config).wire_input(manifests, documents)


def _refuse_unread_listeners(given: list[inputs.Manifest], used: set[str]) -> None:
    for each in given:
        if (
            isinstance(each, str | os.PathLike)
            and os.path.isdir(each)
            and (unread := unread_listeners(Path(each), used))
        ):
            fix = "render it first, or name only the files and folders that hold manifests"
            raise RenderError(
                "may open a port on a node, and cannot be read as manifests", fix, Position(str(unread[0]))
            )


def drift(wiring: Wiring, rows: list[Row], against: PathLike) -> documented.Drift:
    """A role, or a static pod with no port, in another operator's namespace does not make that namespace ours."""
    namespaces = {each.name for each in wiring.by_kind["Namespace"]} | {row.namespace for row in rows}
    namespaces |= {pod.namespace for pod in wiring.pods if not pod.is_static}
    namespaces |= {service.namespace for service in wiring.services}
    return documented.compare(rows, against, namespaces - {""})


def matrix(wiring: Wiring, all_ports: bool, node_groups: Mapping[str, Sequence[str]], note: Note) -> list[Row]:
    placements = Placements(node_groups)
    rows = rows_of(wiring, all_ports, placements)
    placements.refuse_doubts()
    if not rows:
        read = f"{len(wiring.documents)} objects with {len(wiring.pods)} pods"
        note(f"the matrix is empty: {read} show no port" + ("" if all_ports else " on a node; --all adds the others"))
    return rows
