"""The communication matrix of some manifests."""

from collections.abc import Mapping, Sequence

from render.jobs.criteria import Criteria
from render.manifests import inputs
from render.manifests.salvage import Note
from render.options.sections import Composed
from render.wiring import Wiring
from render.wiring.matrix import Placements, Row
from render.wiring.matrix import matrix as rows_of


def wire(manifests: inputs.Manifests, config: Composed, note: Note) -> Wiring:
    return Criteria.of(config).wire_input(manifests, inputs.read(manifests, note))


def matrix(wiring: Wiring, all_ports: bool, node_groups: Mapping[str, Sequence[str]], note: Note) -> list[Row]:
    placements = Placements(node_groups)
    rows = rows_of(wiring, all_ports, placements)
    placements.refuse_doubts()
    if not rows:
        read = f"{len(wiring.documents)} objects with {len(wiring.pods)} pods"
        note(f"the matrix is empty: {read} show no port" + ("" if all_ports else " on a node; --all adds the others"))
    return rows
